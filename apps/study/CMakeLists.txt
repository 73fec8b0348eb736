add_library(yoke_studies STATIC)
yoke_sources(yoke_studies
  alpha.cpp barrier_study.cpp comparison.cpp figure.cpp gpu_studies.cpp placements.cpp
  reduce_study.cpp studies.cpp subject.cpp sync.cpp timeline.cpp waiting.cpp
  CUDA barrier_bench.cu wait_rig.cu
  NO_CUDA barrier_bench_no_cuda.cpp wait_rig_absent.cpp)
target_link_libraries(yoke_studies PUBLIC yoke_framework yoke_charts yoke::workloads PRIVATE spdlog::spdlog)
