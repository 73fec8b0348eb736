add_library(yoke_studies STATIC)
yoke_sources(yoke_studies
  alpha_study.cpp barrier_study.cpp reduce_study.cpp sync_study.cpp timeline_study.cpp
  comparison.cpp loaded_workload.cpp placements.cpp study.cpp timeline.cpp waiting.cpp
  CUDA barrier_bench.cu cuda_streams.cu
  NO_CUDA no_cuda.cpp)
target_include_directories(yoke_studies PUBLIC ..)
target_link_libraries(yoke_studies PUBLIC yoke_sdk yoke_charts yoke::workloads PRIVATE spdlog::spdlog)
yoke_build_quickly(yoke_studies)
yoke_merge_kernels(yoke_studies kernels study)
