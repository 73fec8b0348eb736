# The extension module. `pip install .` builds it, by the pyproject.toml at the top.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# yoke's warnings are not for nanobind's own code, and its files cannot share a unity batch.
get_directory_property(own_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(yoke_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN yoke
  core/call.cpp core/counts.cpp core/kernel.cpp core/loops.cpp core/module.cpp core/numpy.cpp
  core/observers.cpp core/operand.cpp core/operations.cpp core/plugins.cpp core/product.cpp
  core/source.cpp core/usual.cpp core/usual_counts.cpp core/usual_operations.cpp)
include(YokeEmbed)
yoke_embed(yoke_python body_header.inc ${CMAKE_CURRENT_SOURCE_DIR}/core body.hpp)
set_target_properties(yoke_python PROPERTIES OUTPUT_NAME _core UNITY_BUILD ON)
target_compile_options(yoke_python PRIVATE "${own_options}")
target_include_directories(yoke_python PRIVATE ..)
target_include_directories(yoke_python SYSTEM PRIVATE ${IMATH_INCLUDE_DIR} ${Python_NumPy_INCLUDE_DIRS})
target_link_libraries(yoke_python PRIVATE yoke_sdk)

add_library(yoke_absent_codec SHARED packaging/absent_codec.cpp)

# For scripts/bench-bodies.
add_library(yoke_same_bodies MODULE EXCLUDE_FROM_ALL bench/same_bodies.cu)
yoke_cuda_or_cxx(bench/same_bodies.cu)
target_link_libraries(yoke_same_bodies PRIVATE yoke::runtime)
set_target_properties(yoke_same_bodies PROPERTIES CXX_VISIBILITY_PRESET default
                                                  CUDA_VISIBILITY_PRESET default)
