yoke_sources(yoke_runtime names.cpp)
add_subdirectory(observe)
