# Turns the installation into a Python package that carries the libraries it needs.
install(TARGETS yoke_python LIBRARY DESTINATION .)
set_property(TARGET yoke_python PROPERTY INSTALL_RPATH $ORIGIN/lib)

# Unlike a RUNPATH, an RPATH also finds what those libraries need in their turn.
foreach(target IN ITEMS yoke yoke_python ${libraries})
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
# A wheel has no symbolic links, so each further name would be a copy.
set_property(TARGET ${libraries} PROPERTY VERSION)

install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES $<TARGET_FILE:yoke> RESOLVED_DEPENDENCIES_VAR needed
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
  list(FILTER needed EXCLUDE REGEX "/libyoke_[^/]*$")
  foreach(library IN LISTS needed)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} library)
    file(COPY_FILE ${library} $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/${name})
  endforeach()
]])
