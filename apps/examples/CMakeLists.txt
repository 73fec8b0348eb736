add_executable(example-jit jit.cpp)
target_link_libraries(example-jit PRIVATE yoke::runtime)
add_subdirectory(threshold)

add_executable(example-lines)
yoke_sources(example-lines lines/main.cpp CUDA lines/gpu.cu)
target_link_libraries(example-lines PRIVATE yoke::runtime)

add_executable(example-lambda lambda.cu)
target_link_libraries(example-lambda PRIVATE yoke::runtime)
yoke_cuda_or_cxx(lambda.cu)

add_executable(example-first first.cpp)
target_link_libraries(example-first PRIVATE yoke::workloads)
