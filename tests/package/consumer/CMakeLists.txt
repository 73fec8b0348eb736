# A project that uses yoke. tests/package/check builds a copy of it outside the checkout.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(YOKE_URL)
  include(FetchContent)
  FetchContent_Declare(yoke GIT_REPOSITORY ${YOKE_URL} GIT_TAG ${YOKE_COMMIT})
  FetchContent_MakeAvailable(yoke)
else()
  find_package(yoke 0.1 REQUIRED)
endif()

add_executable(count count.cpp)
target_link_libraries(count PRIVATE yoke::workloads)

add_executable(count-file count_file.cpp)
target_link_libraries(count-file PRIVATE yoke::io yoke::workloads)

if(USE_NVCC)
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
  enable_language(CUDA)
  add_executable(squares squares.cu)
  target_link_libraries(squares PRIVATE yoke::runtime)
endif()
