yoke_test(array_test
  array_test.cpp checked_test.cpp eviction_test.cpp grid_test.cpp property_test.cpp transfer_test.cpp
  checked_programs.cu programs.cu
  LINK yoke::workloads yoke_test_support)
yoke_cuda_or_cxx(checked_programs.cu programs.cu)
set_source_files_properties(checked_programs.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_DEFINITIONS YOKE_CHECKED)
