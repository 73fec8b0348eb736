yoke_test(compose_test batch_choice_test.cpp pipeline_test.cpp round_choice_test.cpp rounds_test.cpp
          programs.cu LINK yoke_test_support)
target_include_directories(compose_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
yoke_cuda_or_cxx(programs.cu)
