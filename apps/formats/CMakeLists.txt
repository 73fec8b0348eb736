find_package(fmt REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)

add_library(yoke_formats STATIC
  array.cpp detect.cpp input_file.cpp output_file.cpp payload.cpp result_file.cpp source.cpp
  npy.cpp pgm.cpp png.cpp raw.cpp
  text.cpp text_dialect.cpp text_number.cpp text_rows.cpp
  tiff.cpp tiff_file.cpp tiff_page.cpp)
target_include_directories(yoke_formats PUBLIC include)
target_link_libraries(yoke_formats PUBLIC yoke::runtime
                                   PRIVATE yoke::workloads fmt::fmt PNG::PNG TIFF::TIFF)
