foreach(part IN ITEMS commands chai tools study watch)
  add_subdirectory(${part})
endforeach()

add_executable(yoke main.cpp)
target_link_libraries(yoke PRIVATE yoke_chai yoke_commands yoke_studies yoke_tools yoke_watching)
if(YOKE_SANITIZE MATCHES undefined) # Or each start would relocate a million pointers of its checks.
  target_link_options(yoke PRIVATE -no-pie)
endif()
