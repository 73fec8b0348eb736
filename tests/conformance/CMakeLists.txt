yoke_test(conformance_test
  case.cpp conformance_test.cpp stress_test.cpp
  compact_case.cpp
  histogram_case.cpp
  matmul_case.cpp
  loop_case.cpp loop_jobs.cu
  pad_case.cpp
  reduce_case.cpp
  tally_case.cpp
  vote_case.cpp
  CUDA tally.cu
  LINK yoke::workloads yoke_test_support)
yoke_cuda_or_cxx(loop_jobs.cu)
