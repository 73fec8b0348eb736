# What `cmake --install` and CPack put where.
include(CMakePackageConfigHelpers)

set(libraries yoke_runtime yoke_workloads yoke_io)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/yoke)

# Each file finds the libraries relative to itself, so an installation can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(programs yoke)
if(NOT SKBUILD)
  list(APPEND programs yoke-bench yoke-mpi)
endif()
foreach(program IN LISTS programs)
  if(TARGET ${program})
    set_property(TARGET ${program} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
    install(TARGETS ${program} OPTIONAL) # scripts/run builds only the first.
  endif()
endforeach()

set_property(TARGET ${libraries} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
set_property(TARGET yoke_runtime PROPERTY EXPORT_NAME runtime)
set_property(TARGET yoke_workloads PROPERTY EXPORT_NAME workloads)
set_property(TARGET yoke_io PROPERTY EXPORT_NAME io)
install(TARGETS ${libraries} EXPORT yoke-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET yoke_watch)
  install(TARGETS yoke_watch LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(TARGETS yoke_m5ops EXPORT yoke-targets)
  install(DIRECTORY apps/yoke/watch/m5ops/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/yoke/m5ops
          FILES_MATCHING PATTERN *.h)
endif()
install(DIRECTORY runtime/include/ ${PROJECT_BINARY_DIR}/runtime/include/ workloads/include/
                  apps/lib/io/include/ apps/lib/charts/include/ apps/lib/sdk/include/
        TYPE INCLUDE PATTERN *.in EXCLUDE)
# The pages link to one another and to the examples, so these keep their places in the checkout.
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC COMPONENT docs)
install(DIRECTORY docs TYPE DOC COMPONENT docs)
install(DIRECTORY apps/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps COMPONENT docs)

configure_package_config_file(cmake/yoke-config.cmake.in yoke-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(yoke-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT yoke-targets NAMESPACE yoke:: DESTINATION ${package_folder})
install(FILES cmake/YokeCuda20.cmake ${PROJECT_BINARY_DIR}/yoke-config.cmake
              ${PROJECT_BINARY_DIR}/yoke-config-version.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_FILE_NAME yoke-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_VENDOR "The yoke project")
  set(CPACK_PACKAGE_CONTACT "The yoke project")
  set(CPACK_PACKAGE_DESCRIPTION "The command line, the libraries and their headers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0) # It is loaded on first use, and not linked.
  include(CPack)
endif()
