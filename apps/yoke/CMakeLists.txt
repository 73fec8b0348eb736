add_executable(yoke main.cpp)
target_link_libraries(yoke PRIVATE yoke_chai yoke_commands yoke_studies yoke_tools yoke_watching)
