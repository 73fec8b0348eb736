add_library(yoke_chai STATIC benchmark.cpp chai.cpp compaction.cpp flags.cpp frames.cpp graph.cpp
                             histogram.cpp number_file.cpp pad.cpp)
target_include_directories(yoke_chai PUBLIC ..)
target_link_libraries(yoke_chai PUBLIC yoke_sdk yoke::workloads)

set(gallery bezier.cu canny.cu frame_queue.cu ransac.cu search.cu task_queue.cu transpose.cu)
yoke_sources(yoke_chai ${gallery})
yoke_cuda_or_cxx(${gallery})
yoke_merge_kernels(yoke_chai gallery chai)
# Or no loop with a square root is vectorized.
target_compile_options(yoke_chai PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-fno-math-errno)
