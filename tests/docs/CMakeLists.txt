find_package(Python3 REQUIRED COMPONENTS Interpreter)

# The code in the docs that is not part of an example program.
yoke_test(docs_test snippets_test.cpp LINK yoke::workloads yoke_test_support)

add_test(NAME Docs.QuoteTestedCodeAndLinkToWhatExists
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_pages.py)
if(YOKE_INSTALL)
  set_property(TEST Docs.QuoteTestedCodeAndLinkToWhatExists PROPERTY ENVIRONMENT
               CMAKE_COMMAND=${CMAKE_COMMAND} YOKE_INSTALL_FROM=${PROJECT_BINARY_DIR})
endif()
add_test(NAME Docs.TheRuntimesLayersPointOneWay
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)
