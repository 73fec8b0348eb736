add_subdirectory(bench)
add_subdirectory(examples)
add_subdirectory(cli)
add_subdirectory(stream)
add_subdirectory(mpi)
if(YOKE_WHEEL_SITE) # scripts/test installs the wheel there.
  add_subdirectory(python)
endif()

yoke_test(gpu_studies_test gpu_studies_test.cpp LINK yoke_studies yoke_test_support)
add_subdirectory(study)
add_subdirectory(watch)
