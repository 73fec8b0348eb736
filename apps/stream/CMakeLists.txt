find_package(fmt REQUIRED)

add_library(yoke_stream STATIC joined_files.cpp page_cache.cpp progress.cpp reference.cpp)
target_include_directories(yoke_stream PUBLIC ..)
target_link_libraries(yoke_stream PUBLIC yoke::workloads yoke_formats
                                  PRIVATE fmt::fmt Threads::Threads)
