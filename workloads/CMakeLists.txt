find_package(hwy 1.0.3 REQUIRED)

add_library(yoke_workloads SHARED scalar.cpp simd.cpp)
add_library(yoke::workloads ALIAS yoke_workloads)

target_include_directories(yoke_workloads
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE .)
target_link_libraries(yoke_workloads PUBLIC yoke::runtime PRIVATE hwy::hwy)
# Only the assertions of a debug build call libhwy. See simd.hpp.
target_link_options(yoke_workloads PRIVATE LINKER:--as-needed)

# yoke_simd_source(FILE TARGET...)
# Adds a file that Highway compiles for each of these targets, and for its portable fallback. The
# file includes itself once for each, so it cannot share a unity batch.
function(yoke_simd_source file)
  list(JOIN ARGN "|" targets)
  target_sources(yoke_workloads PRIVATE ${file})
  set_source_files_properties(${file} TARGET_DIRECTORY yoke_workloads PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS -falign-loops=64 # Or a loop's speed varies by a tenth with where it lands.
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=~(${targets}|HWY_EMU128|HWY_SCALAR)")
endfunction()

add_subdirectory(strided)
add_subdirectory(histogram)
add_subdirectory(pad)
add_subdirectory(reduce)
add_subdirectory(compact)
add_subdirectory(matmul)
add_subdirectory(vote)
yoke_merge_kernels(yoke_workloads histogram_kernels histogram)
yoke_merge_kernels(yoke_workloads other_kernels pad reduce compact matmul vote)
