add_subdirectory(formats)
add_subdirectory(examples)
add_subdirectory(cli)
