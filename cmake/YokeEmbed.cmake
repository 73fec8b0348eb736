# yoke_embed(TARGET OUTPUT BASE file...)
# Lets TARGET's sources include OUTPUT, which holds an initializer {"file", "its text"} for each of
# the files under the folder BASE. It is written when CMake configures, so linters find it too.
function(yoke_embed target output base)
  set(initializers "")
  foreach(file IN LISTS ARGN)
    file(READ ${base}/${file} text)
    string(APPEND initializers "{\"${file}\", R\"yoke_embed(${text})yoke_embed\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${base}/${file})
  endforeach()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  # By way of a copy, which leaves an unchanged OUTPUT untouched and its users up to date.
  file(WRITE ${folder}/${output}.new "${initializers}")
  file(COPY_FILE ${folder}/${output}.new ${folder}/${output} ONLY_IF_DIFFERENT)
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
