add_subdirectory(observe)
