find_package(nlohmann_json REQUIRED)

# What commands and studies are written against.
add_library(yoke_cli STATIC json.cpp)
target_include_directories(yoke_cli PUBLIC ..)
target_link_libraries(yoke_cli PUBLIC yoke::workloads yoke_formats PRIVATE nlohmann_json::nlohmann_json)
