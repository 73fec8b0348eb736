# Tables and SVG charts, for the studies and the benchmark.
add_library(yoke_study_kit STATIC charts.cpp plot.cpp svg.cpp table.cpp)
target_include_directories(yoke_study_kit PUBLIC ../..)
target_link_libraries(yoke_study_kit PUBLIC yoke::runtime fmt::fmt)
