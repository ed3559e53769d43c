file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cdo)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

set(entries "")
foreach(name IN LISTS files)
  file(READ ${name} text)
  string(APPEND entries "      {\"${name}\", R\"cdo(${text})cdo\"},\n")
endforeach()
configure_file(library.cpp.in library.cpp @ONLY)

add_library(cnum_stdlib STATIC ${CMAKE_CURRENT_BINARY_DIR}/library.cpp)
