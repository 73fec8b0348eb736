find_package(fmt REQUIRED)
add_subdirectory(kit)

add_library(yoke_studies STATIC figure.cpp)
target_link_libraries(yoke_studies PUBLIC yoke_cli yoke_study_kit PRIVATE yoke_formats)
