yoke_test(chain_test chain_test.cpp declaration_test.cpp property_test.cpp queue_test.cpp programs.cu
          LINK yoke::workloads yoke_test_support)
yoke_cuda_or_cxx(programs.cu)
