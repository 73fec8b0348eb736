add_subdirectory(observe)
add_subdirectory(jit)

yoke_test(algorithm_test algorithm_test.cpp loop_programs.cu
          CUDA collective_kernel.cu collective_test.cpp LINK yoke_test_support)
yoke_cuda_or_cxx(loop_programs.cu)
add_subdirectory(core)
add_subdirectory(arrays)
add_subdirectory(compose)
