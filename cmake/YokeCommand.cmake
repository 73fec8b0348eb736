# Links plugins into the programs, as built-in commands.

add_library(yoke_commands STATIC built_in.cpp)
target_include_directories(yoke_commands PUBLIC ${PROJECT_SOURCE_DIR}/apps/yoke PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(yoke_commands PUBLIC yoke_sdk yoke::workloads PRIVATE spdlog::spdlog)
file(GENERATE OUTPUT built_in.inc CONTENT "$<TARGET_PROPERTY:yoke_commands,YOKE_ENTRIES>\n")

# yoke_command(NAME file... [CUDA file...])
# One of the files ends in YOKE_PLUGIN, whose symbols are renamed after NAME. A build without CUDA
# leaves out the files after the keyword, and compiles any other .cu file as plain C++.
function(yoke_command name)
  cmake_parse_arguments(PARSE_ARGV 1 files "" "" CUDA)
  yoke_sources(yoke_commands ${ARGN})
  yoke_cuda_or_cxx(${files_UNPARSED_ARGUMENTS})
  string(MAKE_C_IDENTIFIER "yoke_built_in_${name}" entry)
  set_property(SOURCE ${files_UNPARSED_ARGUMENTS} ${files_CUDA} PROPERTY COMPILE_DEFINITIONS
               yoke_plugin_commands=${entry} yoke_plugin_version=${entry}_version)
  set_property(TARGET yoke_commands APPEND_STRING PROPERTY YOKE_ENTRIES "YOKE_ENTRY(${entry}) ")
endfunction()
