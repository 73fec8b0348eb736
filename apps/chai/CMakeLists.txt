add_library(yoke_chai STATIC chai.cpp histogram.cpp pad.cpp)
target_link_libraries(yoke_chai PUBLIC yoke_framework yoke::workloads)
