add_library(yoke_tools STATIC check.cpp check_reply.cpp info.cpp)
target_include_directories(yoke_tools PUBLIC ..)
target_link_libraries(yoke_tools PUBLIC yoke_sdk)
yoke_build_quickly(yoke_tools)
