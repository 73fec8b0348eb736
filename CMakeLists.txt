cmake_minimum_required(VERSION 3.22)
project(yoke VERSION 0.3.0 LANGUAGES CXX
        DESCRIPTION "Runs one job on CPU threads and a CUDA GPU at once")

set(YOKE_CUDA AUTO CACHE STRING "Build the GPU path: ON, OFF, or AUTO where a toolkit is found")
option(YOKE_APPS "Build the command line, the benchmark and the examples" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_PYTHON "Build the Python module, and install as a wheel does; pip sets this" OFF)
option(YOKE_WERROR "Treat compiler warnings as errors" OFF)
set(YOKE_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined or thread")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(YokeCuda)
include(YokeTargets)

find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(IMATH_INCLUDE_DIR Imath/half.h REQUIRED)

add_subdirectory(runtime)
add_subdirectory(workloads)
add_subdirectory(apps/lib/io) # It is installed, so it is built even without the programs.
# A plugin links only yoke::runtime. An installation has every header in one folder, and a build
# offers the plugin interface in the same way.
foreach(folder IN ITEMS workloads apps/lib/charts apps/lib/sdk)
  target_include_directories(yoke_runtime
    INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
endforeach()
# Before 1.0, a minor version may change the ABI.
set_target_properties(yoke_runtime yoke_workloads yoke_io PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(YOKE_APPS)
  add_subdirectory(apps)
endif()
if(YOKE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(YOKE_INSTALL)
  include(YokeInstall)
  if(YOKE_PYTHON)
    include(YokeWheel)
  endif()
endif()
