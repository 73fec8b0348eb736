# A sanitizer would report on the MPI library too, which is not built for it.
if(NOT TARGET yoke-mpi OR YOKE_SANITIZE)
  return()
endif()

add_library(order_plugin MODULE order_plugin.cpp)
target_link_libraries(order_plugin PRIVATE yoke::runtime)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(helpers "PYTHONPATH=set:${CMAKE_CURRENT_SOURCE_DIR}/../cli:${CMAKE_CURRENT_SOURCE_DIR}/../stream")
yoke_cli_script(Mpi.Loopback test_mpi.py ENVIRONMENT_MODIFICATION ${helpers})
yoke_cli_script(GpuMpi.TwoRanks test_gpu_mpi.py ENVIRONMENT_MODIFICATION ${helpers}
                SKIP_RETURN_CODE 77)
