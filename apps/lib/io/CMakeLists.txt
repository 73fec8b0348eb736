find_package(fmt REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(TIFF REQUIRED)

add_library(yoke_io SHARED
  base/array.cpp base/metadata.cpp base/pipeline.cpp
  formats/detect.cpp formats/foreign.cpp formats/input_file.cpp formats/nodata.cpp
  formats/palette.cpp formats/payload.cpp formats/source.cpp
  formats/npy.cpp formats/pgm.cpp formats/png.cpp formats/raw.cpp
  formats/text.cpp formats/text_dialect.cpp formats/text_encoding.cpp formats/text_number.cpp
  formats/headings.cpp formats/text_chunks.cpp formats/text_grid.cpp formats/text_head.cpp formats/text_rows.cpp
  formats/text_scan.cpp formats/text_table.cpp formats/text_totals.cpp formats/text_values.cpp
  formats/tiff.cpp formats/tiff_file.cpp formats/tiff_page.cpp formats/tiff_stack.cpp
  formats/tiff_description.cpp formats/tiff_gdal.cpp formats/tiff_tags.cpp
  stream/dataset.cpp stream/page_cache.cpp
  write/carry.cpp write/output_file.cpp write/png_writer.cpp write/result_file.cpp write/tiff_writer.cpp)
add_library(yoke::io ALIAS yoke_io)

# yoke's own programs also use the headers under io/, which are not installed.
target_include_directories(yoke_io PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/apps/lib>)
target_include_directories(yoke_io SYSTEM PRIVATE ${IMATH_INCLUDE_DIR})
target_link_libraries(yoke_io PUBLIC yoke::workloads PRIVATE fmt::fmt PNG::PNG pugixml::pugixml TIFF::TIFF
  Threads::Threads)
