find_package(CLI11 REQUIRED)

# What any command needs: its options read, its data placed, its runs recorded and reported.
add_library(yoke_sdk STATIC
  base/terminal.cpp
  options/common_options.cpp options/logging.cpp options/parser.cpp options/paths.cpp
  data/host.cpp data/prepared.cpp data/progress.cpp data/seeded.cpp data/selector.cpp
  data/source.cpp data/storage.cpp
  run/json.cpp run/outcome.cpp run/recorders.cpp run/run_command.cpp
  program/command_line.cpp program/interrupt.cpp program/main.cpp program/plugin_loader.cpp)
target_link_libraries(yoke_sdk
  PUBLIC yoke::io yoke_charts fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
# It reads a few dozen words, and optimising CLI11 takes longer than compiling it.
set_source_files_properties(options/parser.cpp PROPERTIES COMPILE_OPTIONS -O0)
