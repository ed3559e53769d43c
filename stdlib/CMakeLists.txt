file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cdo)

add_executable(cnum_embed embed.cpp)
target_link_libraries(cnum_embed PRIVATE cnum_grammar)
set_target_properties(cnum_embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
cnum_warnings(cnum_embed)

set(source ${CMAKE_CURRENT_BINARY_DIR}/parsed_library.cpp)
add_custom_command(
  OUTPUT ${source}
  COMMAND cnum_embed ${source} ${files}
  DEPENDS cnum_embed ${files}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Parsing the standard library"
  VERBATIM)
add_library(cnum_stdlib STATIC ${source})
set_target_properties(cnum_stdlib PROPERTIES UNITY_BUILD OFF)
