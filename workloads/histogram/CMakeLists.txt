yoke_sources(yoke_workloads
  bin_axis.cpp binned_fill.cpp byte_counter.cpp edges.cpp fill.cpp fill_worker.cpp histogram.cpp
  log_edges.cpp percentiles.cpp reference.cpp short_groups.cpp slot_counts.cpp
  CUDA kernel.cu short_groups_gpu.cu)
yoke_simd_source(slot_batch.cpp HWY_AVX2 HWY_AVX3)
# GCC would turn the choices in a sample's slot into branches, and then not vectorize the loops.
set_property(SOURCE slot_batch.cpp TARGET_DIRECTORY yoke_workloads APPEND PROPERTY COMPILE_OPTIONS
             $<$<CXX_COMPILER_ID:GNU>:-fno-thread-jumps>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  yoke_sources(yoke_workloads bit_matrix.cpp narrowing.cpp)
endif()
target_include_directories(yoke_workloads SYSTEM PRIVATE ${IMATH_INCLUDE_DIR})
# Imath and CUDA each have a type named half.
set_source_files_properties(edges.cpp TARGET_DIRECTORY yoke_workloads
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
