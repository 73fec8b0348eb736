yoke_sources(yoke_runtime
  atomic_stats.cpp chrome_trace.cpp chrome_writer.cpp hooks.cpp m5ops.cpp region_state.cpp rows.cpp
  run_counters.cpp sinks.cpp stats.cpp text.cpp trace.cpp
  CUDA nvtx.cpp
  NO_CUDA nvtx_absent.cpp)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
target_include_directories(yoke_runtime SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(yoke_runtime
  PRIVATE nlohmann_json::nlohmann_json ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS})
