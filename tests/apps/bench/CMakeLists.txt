find_package(Python3 REQUIRED COMPONENTS Interpreter)

# The peers run on oneTBB, whose synchronization ThreadSanitizer cannot see.
if(NOT YOKE_SANITIZE MATCHES thread)
  add_test(NAME Bench.Rows COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_rows.py)
  set_tests_properties(Bench.Rows PROPERTIES
    ENVIRONMENT YOKE_BENCH=$<TARGET_FILE:yoke-bench> TIMEOUT 600)
endif()

add_test(NAME Bench.Scripts COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_scripts.py)

yoke_test(measure_test measure_test.cpp ${PROJECT_SOURCE_DIR}/apps/bench/measure.cpp
          LINK yoke_charts)
target_include_directories(measure_test PRIVATE ${PROJECT_SOURCE_DIR}/apps)
