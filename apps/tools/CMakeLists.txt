add_library(yoke_tools STATIC check.cpp check_reply.cpp info.cpp)
target_link_libraries(yoke_tools PUBLIC yoke_framework)
yoke_build_quickly(yoke_tools)
