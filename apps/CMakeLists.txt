find_package(fmt REQUIRED)

# Each folder uses only those above it.
add_subdirectory(examples)
add_subdirectory(charts)
add_subdirectory(framework)
add_subdirectory(commands)
add_subdirectory(chai)
add_subdirectory(tools)
add_subdirectory(study)
add_subdirectory(watch)
add_subdirectory(yoke)
add_subdirectory(mpi)
add_subdirectory(bench)
