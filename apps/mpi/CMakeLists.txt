set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(NOT MPI_FOUND)
  return()
endif()

add_executable(yoke-mpi)
yoke_sources(yoke-mpi
  dealer.cpp main.cpp rank_stats.cpp resources.cpp run_on_ranks.cpp sharded_host.cpp summary.cpp
  world.cpp
  CUDA visible_gpus.cpp
  NO_CUDA no_visible_gpus.cpp)
target_include_directories(yoke-mpi PRIVATE ..)
target_link_libraries(yoke-mpi PRIVATE yoke_commands MPI::MPI_CXX Threads::Threads)
# Drops the library of the C++ bindings, which some MPIs list and others lack.
target_link_options(yoke-mpi PRIVATE LINKER:--as-needed)
if(YOKE_BUILT_WITH_CUDA)
  target_link_libraries(yoke-mpi PRIVATE CUDA::cudart_static)
endif()
