find_package(fmt REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)

add_library(yoke_formats STATIC array.cpp)
target_include_directories(yoke_formats PUBLIC include)
target_link_libraries(yoke_formats PUBLIC yoke::runtime PRIVATE fmt::fmt PNG::PNG TIFF::TIFF)
