yoke_sources(yoke_runtime names.cpp)
add_subdirectory(observe)
add_subdirectory(jit)

yoke_sources(yoke_runtime shared_library.cpp)
target_link_libraries(yoke_runtime PRIVATE ${CMAKE_DL_LIBS})
