add_executable(cnum_reference main.cpp)
target_link_libraries(cnum_reference PRIVATE cnum_api)
cnum_warnings(cnum_reference)

add_custom_target(reference_page COMMAND cnum_reference > ${PROJECT_SOURCE_DIR}/docs/library.md VERBATIM)
