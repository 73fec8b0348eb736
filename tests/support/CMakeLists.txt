add_library(yoke_test_support STATIC coverage.cpp placed.cpp random.cpp rig.cpp)
target_include_directories(yoke_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(yoke_test_support PUBLIC yoke::runtime GTest::gtest PRIVATE spdlog::spdlog)
target_compile_options(yoke_test_support PRIVATE -Og)
