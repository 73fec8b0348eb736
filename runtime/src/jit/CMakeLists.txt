yoke_sources(yoke_runtime
  CUDA jit_program.cpp nvrtc.cpp translation_unit.cpp
  NO_CUDA no_jit.cpp)

if(YOKE_BUILT_WITH_CUDA)
  include(YokeEmbed)
  yoke_embed(yoke_runtime device_headers.inc ${PROJECT_SOURCE_DIR}/runtime/include
             yoke/block.cuh yoke/collective.cuh yoke/range.hpp yoke/tile.hpp
             yoke/detail/device_std.hpp yoke/detail/loop_frame.hpp yoke/detail/loop_kernels.cuh
             yoke/detail/task_loop.hpp)
  set(toolkit_release ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR})
  target_compile_definitions(yoke_runtime PRIVATE
    YOKE_NVRTC_FILE="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}"
    YOKE_NVRTC_BUILTINS_FILE="libnvrtc-builtins.so.${toolkit_release}"
    YOKE_NVRTC_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
endif()
