yoke_test(jit_test shared_library_test.cpp CUDA compile_test.cpp run_test.cpp NO_CUDA no_cuda_test.cpp
          LINK yoke::runtime yoke_test_support)
