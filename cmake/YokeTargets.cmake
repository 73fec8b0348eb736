# The settings that all of yoke's own targets share.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

# No fused multiply-add: a result must have the same bits on every CPU and on the GPU.
# No code reads the floating-point exception flags, and saying so lets comparisons vectorize.
set(yoke_host_flags -Wall -Wextra -Wshadow -ffp-contract=off -fno-trapping-math)
set(yoke_cuda_flags --extended-lambda --expt-relaxed-constexpr --fmad=false)
if(YOKE_WERROR)
  list(APPEND yoke_host_flags -Werror)
  list(APPEND yoke_cuda_flags --Werror=all-warnings)
endif()
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # These versions of CMake do not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
endif()
set(CMAKE_CUDA_STANDARD 20)
list(JOIN yoke_host_flags "," yoke_joined_host_flags)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:${yoke_host_flags};-Wpedantic;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${yoke_cuda_flags};-Xcompiler=${yoke_joined_host_flags}>")

if(YOKE_SANITIZE)
  add_compile_options(-fsanitize=${YOKE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${YOKE_SANITIZE})
endif()

# yoke_sources(TARGET file... [CUDA file...] [NO_CUDA file...])
# Adds the files to TARGET; those after a keyword only in that kind of build.
function(yoke_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 files "" "" "CUDA;NO_CUDA")
  if(YOKE_BUILT_WITH_CUDA)
    target_sources(${target} PRIVATE ${files_UNPARSED_ARGUMENTS} ${files_CUDA})
  else()
    target_sources(${target} PRIVATE ${files_UNPARSED_ARGUMENTS} ${files_NO_CUDA})
  endif()
endfunction()

# yoke_cuda_or_cxx(file...)
# Marks .cu files of this directory that a build without CUDA compiles as plain C++.
function(yoke_cuda_or_cxx)
  if(NOT YOKE_BUILT_WITH_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
