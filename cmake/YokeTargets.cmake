# The settings that all of yoke's own targets share.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
elseif(NOT DEFINED CMAKE_UNITY_BUILD)
  # A project that fetches yoke does not edit it, so only the first build's time matters.
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 32)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

# No fused multiply-add: a result must have the same bits on every CPU and on the GPU.
# No code reads the floating-point exception flags, and saying so lets comparisons vectorize.
# No program replaces a library's functions, and saying so lets the library inline them.
set(yoke_host_flags -Wall -Wextra -Wshadow -ffp-contract=off -fno-trapping-math
                    -fno-semantic-interposition)
set(yoke_cuda_flags --extended-lambda --expt-relaxed-constexpr --fmad=false)
if(YOKE_WERROR)
  list(APPEND yoke_host_flags -Werror)
  list(APPEND yoke_cuda_flags --Werror=all-warnings)
endif()
include(YokeCuda20)
set(CMAKE_CUDA_STANDARD 20)
list(JOIN yoke_host_flags "," yoke_joined_host_flags)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:${yoke_host_flags};-Wpedantic;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${yoke_cuda_flags};-Xcompiler=${yoke_joined_host_flags}>")

if(CMAKE_UNITY_BUILD)
  # GCC takes each source that a unity build includes for a header.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

if(YOKE_SANITIZE)
  add_compile_options(-fsanitize=${YOKE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${YOKE_SANITIZE})
  # These units are large, and GCC is quicker if it collects its garbage only past 2 GB.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=2000000>)
endif()

# yoke_sources(TARGET file... [CUDA file...] [NO_CUDA file...])
# Adds the files to TARGET; those after a keyword only in that kind of build.
function(yoke_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 files "" "" "CUDA;NO_CUDA")
  if(YOKE_BUILT_WITH_CUDA)
    target_sources(${target} PRIVATE ${files_UNPARSED_ARGUMENTS} ${files_CUDA})
    # CMake 3.31 and later would merge any .cu files, and here only yoke_merge_kernels does.
    set(kernels ${files_UNPARSED_ARGUMENTS} ${files_CUDA})
    list(FILTER kernels INCLUDE REGEX "\\.cu$")
    if(kernels)
      set_source_files_properties(${kernels} TARGET_DIRECTORY ${target}
                                  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  else()
    target_sources(${target} PRIVATE ${files_UNPARSED_ARGUMENTS} ${files_NO_CUDA})
  endif()
endfunction()

# yoke_merge_kernels(TARGET NAME FOLDER...)
# nvcc spends longer on the headers than on most kernels. So in a unity build it reads TARGET's .cu
# files in the folders of those names as one, NAME.cu.
function(yoke_merge_kernels target name)
  if(NOT CMAKE_UNITY_BUILD OR NOT YOKE_BUILT_WITH_CUDA)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  list(JOIN ARGN "|" folders)
  set(includes "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    if(path MATCHES "/(${folders})/[^/]+\\.cu$")
      string(APPEND includes "#include \"${path}\"\n")
      list(REMOVE_ITEM sources ${source})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES SOURCES "${sources}")
  set(merged ${CMAKE_CURRENT_BINARY_DIR}/Unity/${name}.cu)
  file(CONFIGURE OUTPUT ${merged} CONTENT "${includes}")
  yoke_sources(${target} ${merged})
endfunction()

# yoke_cuda_or_cxx(file...)
# Marks .cu files of this directory that a build without CUDA compiles as plain C++.
function(yoke_cuda_or_cxx)
  if(NOT YOKE_BUILT_WITH_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

# yoke_build_quickly(TARGET)
# For code that only arranges runs and prints them, which is not worth the time that -O3 takes.
function(yoke_build_quickly target)
  target_compile_options(${target} PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)
endfunction()
