yoke_sources(yoke_workloads matmul.cpp product.cpp reference.cpp
             CUDA cublas.cpp matmul_gpu.cpp tiled_product.cu)
yoke_simd_source(blocked_product.cpp HWY_AVX2 HWY_AVX3)
# A product has an error bound, and no fixed bits, so it may fuse its multiplies and adds.
set_property(SOURCE blocked_product.cpp TARGET_DIRECTORY yoke_workloads
             APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)

if(YOKE_BUILT_WITH_CUDA)
  target_link_libraries(yoke_workloads PRIVATE CUDA::cudart_static)
  target_compile_definitions(yoke_workloads PRIVATE
    YOKE_CUBLAS_FILE="libcublas.so.${CUDAToolkit_VERSION_MAJOR}"
    YOKE_CUBLAS_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
endif()

# OpenBLAS is loaded on first use and not linked, because it starts spinning threads when it loads.
find_package(OpenBLAS CONFIG QUIET)
if(OpenBLAS_FOUND AND EXISTS "${OpenBLAS_LIBRARIES}")
  cmake_path(GET OpenBLAS_LIBRARIES PARENT_PATH openblas_folder)
  target_sources(yoke_workloads PRIVATE openblas.cpp)
  target_include_directories(yoke_workloads SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
  target_compile_definitions(yoke_workloads PRIVATE YOKE_OPENBLAS_FOLDER="${openblas_folder}")
else()
  message(STATUS "yoke: no OpenBLAS found, so a float matmul on the CPU uses a slower loop")
  target_sources(yoke_workloads PRIVATE no_openblas.cpp)
endif()
