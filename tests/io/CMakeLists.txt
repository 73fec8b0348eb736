# The tests write their own images.
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)

yoke_test(io_test
  dataset_test.cpp image_test.cpp input_file_test.cpp npy_test.cpp output_test.cpp property_test.cpp text_test.cpp
  text_chunks_test.cpp tiff_test.cpp
  LINK yoke::io yoke::workloads PNG::PNG TIFF::TIFF)
