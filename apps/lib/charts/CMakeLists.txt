# Repeated timing, tables and SVG charts, for the commands, the studies and the benchmark.
add_library(yoke_charts STATIC draw.cpp scale.cpp spread.cpp svg.cpp table.cpp turns.cpp)
target_include_directories(yoke_charts PUBLIC ..)
target_link_libraries(yoke_charts PUBLIC yoke::runtime fmt::fmt)
yoke_build_quickly(yoke_charts)
