find_package(nlohmann_json REQUIRED)

yoke_test(observe_test
  m5ops_test.cpp observed_run_test.cpp read_back.cpp stats_test.cpp trace_test.cpp
  user_stats_test.cpp
  LINK yoke::workloads yoke_test_support nlohmann_json::nlohmann_json spdlog::spdlog)

if(YOKE_BUILT_WITH_CUDA)
  add_library(nvtx_profiler SHARED nvtx_profiler.cpp)
  target_link_libraries(nvtx_profiler PRIVATE CUDA::toolkit)
  # A program of its own, because NVTX looks for a profiler only once.
  yoke_test(nvtx_test nvtx_test.cpp LINK yoke::runtime nvtx_profiler ${CMAKE_DL_LIBS})
endif()
