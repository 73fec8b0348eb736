find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# All of the program but its entry and its list of studies, so that studies and tests can link it.
add_library(yoke_cli STATIC
  chai/chai.cpp chai/histogram.cpp chai/pad.cpp
  commands/bars.cpp commands/compact.cpp commands/hist.cpp commands/matmul.cpp commands/pad.cpp
  commands/reduce.cpp commands/vote.cpp
  check.cpp check_reply.cpp common_options.cpp info.cpp json.cpp logging.cpp outcome.cpp parser.cpp
  paths.cpp plugin_loader.cpp prepared.cpp recorders.cpp run_command.cpp seeded.cpp source.cpp
  storage.cpp streaming.cpp)
target_include_directories(yoke_cli PUBLIC ..)
target_link_libraries(yoke_cli
  PUBLIC yoke::workloads yoke_formats yoke_stream
  PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog ${CMAKE_DL_LIBS})
# It reads a few dozen words, and optimising CLI11 takes longer than compiling it.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(yoke interrupt.cpp main.cpp program.cpp studies.cpp)
target_link_libraries(yoke PRIVATE yoke_cli yoke_studies fmt::fmt Threads::Threads)
