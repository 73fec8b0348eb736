add_executable(example-jit jit.cpp)
target_link_libraries(example-jit PRIVATE yoke::runtime)
add_subdirectory(threshold)
