yoke_sources(yoke_workloads
  byte_counter.cpp edges.cpp histogram.cpp reference.cpp slot_counts.cpp slots.cpp CUDA kernel.cu)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  yoke_sources(yoke_workloads bit_matrix.cpp narrowing.cpp)
endif()
