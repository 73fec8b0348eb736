# Turns the installation into a Python package. apps/python/packaging adds the libraries it needs.
install(TARGETS yoke_python LIBRARY DESTINATION .)
install(TARGETS yoke_absent_codec LIBRARY DESTINATION lib)
set_property(TARGET yoke_python PROPERTY INSTALL_RPATH $ORIGIN/lib)

# Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which may hold another build of yoke.
foreach(target IN ITEMS yoke yoke_python ${libraries})
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
# A wheel has no symbolic links, so each further name would be a copy.
set_property(TARGET ${libraries} PROPERTY VERSION)
