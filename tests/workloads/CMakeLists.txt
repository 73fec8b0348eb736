include_directories(${PROJECT_SOURCE_DIR}/workloads)

add_subdirectory(compact)
add_subdirectory(matmul)
add_subdirectory(vote)
yoke_test(reduce_test partial_test.cpp reduce_test.cpp LINK yoke::workloads yoke_test_support)
yoke_test(pad_histogram_test
          histogram_simd_test.cpp histogram_test.cpp pad_axes_test.cpp pad_test.cpp selection_test.cpp
          LINK yoke::workloads yoke_test_support)
set_target_properties(pad_histogram_test PROPERTIES UNITY_BUILD ON)
yoke_test(strided_test joint_histogram_test.cpp reduce_along_test.cpp strided_test.cpp
          LINK yoke::workloads yoke_test_support)
set_target_properties(strided_test PROPERTIES UNITY_BUILD ON)
if(NOT YOKE_SANITIZE) # A sanitizer's shadow of 4 GiB would not fit in memory.
  target_sources(reduce_test PRIVATE reduce_large_test.cpp)
  target_sources(pad_histogram_test PRIVATE pad_histogram_large_test.cpp)
endif()
