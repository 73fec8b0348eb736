add_library(yoke_workloads SHARED scalar.cpp)
add_library(yoke::workloads ALIAS yoke_workloads)

target_include_directories(yoke_workloads
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE .)
target_link_libraries(yoke_workloads PUBLIC yoke::runtime)

add_subdirectory(histogram)
add_subdirectory(pad)
add_subdirectory(reduce)
add_subdirectory(compact)
add_subdirectory(matmul)
add_subdirectory(vote)
