add_library(yoke_chai STATIC benchmark.cpp chai.cpp compaction.cpp flags.cpp frames.cpp graph.cpp
                             histogram.cpp number_file.cpp pad.cpp)
target_link_libraries(yoke_chai PUBLIC yoke_framework yoke::workloads)

# nvcc spends longer on yoke's headers than on any one of these, so it reads them as one file.
set(gallery bezier.cu canny.cu frame_queue.cu ransac.cu search.cu task_queue.cu transpose.cu)
if(CMAKE_UNITY_BUILD)
  list(TRANSFORM gallery REPLACE ".+" "#include \"chai/\\0\"\n")
  list(JOIN gallery "" includes)
  set(gallery ${CMAKE_CURRENT_BINARY_DIR}/gallery.cu)
  file(CONFIGURE OUTPUT ${gallery} CONTENT "${includes}")
endif()
yoke_sources(yoke_chai ${gallery})
yoke_cuda_or_cxx(${gallery})
# Or no loop with a square root is vectorized.
target_compile_options(yoke_chai PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-fno-math-errno)
