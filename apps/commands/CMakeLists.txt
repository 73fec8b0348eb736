add_library(yoke_commands STATIC bars.cpp compact.cpp hist.cpp matmul.cpp pad.cpp reduce.cpp vote.cpp)
target_link_libraries(yoke_commands PUBLIC yoke_framework)
