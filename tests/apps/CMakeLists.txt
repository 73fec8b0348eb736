add_subdirectory(formats)
add_subdirectory(examples)
