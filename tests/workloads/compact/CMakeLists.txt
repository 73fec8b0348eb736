yoke_test(compact_test compact_test.cpp LINK yoke::workloads yoke_test_support)

# A sanitizer's shadow of 4 GiB would take several times that much memory.
if(NOT YOKE_SANITIZE)
  target_sources(compact_test PRIVATE past_32_bits_test.cpp)
endif()
