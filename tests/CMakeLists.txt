find_package(GTest REQUIRED)
include(GoogleTest)

# scripts/test puts numpy there if the system's is missing or too old.
if(EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python3)
  set(Python3_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python3)
endif()

# yoke_test(NAME file... [CUDA file...] [NO_CUDA file...] LINK library...)
# A GoogleTest program. A test that needs a real GPU has "Gpu" at the start of its suite's name.
function(yoke_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "LINK")
  add_executable(${name})
  yoke_sources(${name} ${test_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${test_LINK} GTest::gmock GTest::gtest_main)
  # Test code is mostly assertions, which are slow to optimise and gain nothing by it.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(support)
add_subdirectory(conformance)
add_subdirectory(runtime)
add_subdirectory(workloads)
add_subdirectory(io)
if(YOKE_APPS)
  add_subdirectory(apps)
  if(NOT YOKE_SANITIZE) # They check the API, which is the same in every build.
    add_subdirectory(compat)
  endif()
endif()
add_subdirectory(docs)
if(NOT YOKE_SANITIZE) # The models run none of yoke's code.
  add_subdirectory(models)
endif()
