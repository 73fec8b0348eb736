yoke_test(vote_test vote_test.cpp CUDA vote_program_test.cu LINK yoke::workloads yoke_test_support)
target_include_directories(vote_test PRIVATE ${PROJECT_SOURCE_DIR}/workloads)
