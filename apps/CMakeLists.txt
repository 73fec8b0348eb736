find_package(fmt REQUIRED)

# Each folder uses only those above it.
add_subdirectory(examples)
add_subdirectory(lib/charts)
add_subdirectory(lib/sdk)
add_subdirectory(yoke)
add_subdirectory(mpi)
add_subdirectory(bench)
if(YOKE_PYTHON)
  add_subdirectory(python)
endif()
