add_executable(example-jit jit.cpp)
target_link_libraries(example-jit PRIVATE yoke::runtime)
add_subdirectory(threshold)

add_executable(example-lines)
yoke_sources(example-lines lines/main.cpp CUDA lines/gpu.cu)
target_link_libraries(example-lines PRIVATE yoke::runtime)

foreach(source IN ITEMS lambda.cu jacobi.cu kmeans/main.cu spmv/main.cu)
  string(REGEX MATCH "^[a-z]+" name ${source})
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE yoke::runtime)
  yoke_cuda_or_cxx(${source})
endforeach()

add_executable(example-stats stats.cpp)
target_link_libraries(example-stats PRIVATE yoke::workloads)
