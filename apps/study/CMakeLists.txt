find_package(fmt REQUIRED)
add_subdirectory(kit)

add_library(yoke_studies STATIC figure.cpp)
target_link_libraries(yoke_studies PUBLIC yoke_cli yoke_study_kit PRIVATE yoke_formats)
yoke_sources(yoke_studies barrier_study.cpp comparison.cpp gpu_studies.cpp reduce_study.cpp
             CUDA barrier_bench.cu NO_CUDA barrier_bench_no_cuda.cpp)
