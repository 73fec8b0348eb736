# Shared, so that a plugin and the program that loads it use one copy.
add_library(yoke_runtime SHARED src/layout.cpp)
add_library(yoke::runtime ALIAS yoke_runtime)

configure_file(include/yoke/config.hpp.in include/yoke/config.hpp)
target_include_directories(yoke_runtime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
  PRIVATE src)
# Its calls to itself are then direct, which shows in a short run.
target_link_options(yoke_runtime PRIVATE LINKER:-Bsymbolic-functions)
target_compile_features(yoke_runtime PUBLIC cxx_std_20)
# What <yoke/algorithm.hpp> needs of nvcc.
target_compile_options(yoke_runtime INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")
# A fused multiply-add would make a float result depend on which side ran the task.
set(unfused "$<NOT:$<BOOL:$<TARGET_PROPERTY:YOKE_FUSED_MATH>>>")
target_compile_options(yoke_runtime INTERFACE
  "$<$<AND:${unfused},$<COMPILE_LANGUAGE:CUDA>>:--fmad=false;-Xcompiler=-ffp-contract=off>"
  "$<$<AND:${unfused},$<COMPILE_LANGUAGE:CXX>>:-ffp-contract=off>")
target_compile_definitions(yoke_runtime INTERFACE $<$<CONFIG:Debug>:YOKE_CHECKED>)
target_link_libraries(yoke_runtime PRIVATE spdlog::spdlog TBB::tbb Threads::Threads)
if(YOKE_BUILT_WITH_CUDA)
  target_link_libraries(yoke_runtime PRIVATE CUDA::cudart_static)
endif()

add_subdirectory(src)
