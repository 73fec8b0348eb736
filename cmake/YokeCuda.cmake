# Turns the YOKE_CUDA choice into YOKE_BUILT_WITH_CUDA, and enables the language if it is true.

# 12.8 is the first runtime API that launches and inspects a kernel through a cudaKernel_t.
set(yoke_min_cuda 12.8)
set(YOKE_BUILT_WITH_CUDA false)

if(YOKE_CUDA)
  find_package(CUDAToolkit ${yoke_min_cuda} QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(YOKE_BUILT_WITH_CUDA true)
  elseif(NOT YOKE_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "YOKE_CUDA is on, but no CUDA Toolkit ${yoke_min_cuda} or later was found")
  else()
    message(STATUS "yoke: building for the CPU only. For the GPU path, install CUDA Toolkit "
                   "${yoke_min_cuda} or later and put nvcc on PATH.")
  endif()
endif()

if(YOKE_BUILT_WITH_CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler" FORCE)
  endif()
  # Machine code for Hopper and for this machine's cards, and PTX that the driver compiles for any
  # other from Turing on. A driver that is older than the toolkit cannot compile its PTX.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    include(YokeCards)
    yoke_architectures(architectures ${CUDAToolkit_NVCC_EXECUTABLE})
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "The GPUs to compile for")
  endif()
  enable_language(CUDA)
  if(CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)([3-6][0-9]|7[0-4])($|[-;])")
    message(FATAL_ERROR "yoke needs CMAKE_CUDA_ARCHITECTURES of 75 or later, "
                        "and it is ${CMAKE_CUDA_ARCHITECTURES}")
  endif()
endif()
