yoke_test(runtime_test
  advisor_test.cpp dispatcher_test.cpp fault_test.cpp growth_test.cpp partitioner_test.cpp
  range_set_test.cpp residency_test.cpp runtime_test.cpp steps_test.cpp task_loop_test.cpp worklist_test.cpp
  CUDA gpu_probes.cu gpu_test.cpp
  NO_CUDA no_gpu_probes.cpp
  LINK yoke::workloads yoke_test_support TBB::tbb)
target_include_directories(runtime_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
set_target_properties(runtime_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
