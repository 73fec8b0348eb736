yoke_sources(yoke_runtime
  atomic_stats.cpp chrome_trace.cpp hooks.cpp m5ops.cpp region_state.cpp rows.cpp run_counters.cpp
  sinks.cpp stats.cpp text.cpp trace.cpp
  CUDA nvtx.cpp
  NO_CUDA nvtx_absent.cpp)
target_link_libraries(yoke_runtime PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
