yoke_sources(yoke_workloads
  byte_counter.cpp edges.cpp histogram.cpp log_edges.cpp percentiles.cpp reference.cpp
  slot_counts.cpp slots.cpp tally.cpp tally_worker.cpp CUDA kernel.cu tally_kernel.cu)
yoke_simd_source(slot_batch.cpp HWY_AVX2 HWY_AVX3)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  yoke_sources(yoke_workloads bit_matrix.cpp narrowing.cpp)
endif()
