yoke_test(conformance_test
  case.cpp conformance_test.cpp stress_test.cpp
  compact_case.cpp
  histogram_case.cpp
  matmul_case.cpp
  loop_case.cpp loop_workloads.cu
  pad_case.cpp
  reduce_case.cpp
  task_counter_case.cpp
  vote_case.cpp
  CUDA task_counter.cu
  LINK yoke::workloads yoke_test_support)
yoke_cuda_or_cxx(loop_workloads.cu)
