yoke_test(vote_test vote_test.cpp CUDA vote_program_test.cu LINK yoke::workloads yoke_test_support)
