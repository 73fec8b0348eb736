add_subdirectory(observe)
add_subdirectory(jit)
