add_executable(yoke-bench)
yoke_sources(yoke-bench
  bench.cpp cpu_peers.cpp plain_solvers.cpp main.cpp measure.cpp output.cpp pattern.cpp
  array_cases.cu chain_cases.cu cold_cases.cpp histogram_cases.cpp limit_cases.cpp matmul_cases.cpp
  overhead_cases.cpp pad_cases.cpp reduce_cases.cpp sweep_cases.cpp
  CUDA array_peers.cu gpu_peers.cu
  NO_CUDA no_gpu_peers.cpp)
yoke_cuda_or_cxx(array_cases.cu chain_cases.cu)
set_source_files_properties(array_cases.cu chain_cases.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(yoke-bench PRIVATE yoke::workloads yoke::io yoke_charts nlohmann_json::nlohmann_json TBB::tbb)
# The CPU's peers prefetch with the workloads' own header, so that neither side has the advantage.
target_include_directories(yoke-bench PRIVATE .. ${PROJECT_SOURCE_DIR}/workloads)
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(yoke-bench PRIVATE OpenMP::OpenMP_CXX)
endif()
add_dependencies(yoke-bench yoke)
set_target_properties(yoke-bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(YOKE_BUILT_WITH_CUDA)
  target_link_libraries(yoke-bench PRIVATE CUDA::cublas CUDA::cusparse)
endif()

if(YOKE_BUILT_WITH_CUDA)
  add_executable(yoke-launch-loop launch_loop.cu)
endif()
