add_subdirectory(cnum)
add_subdirectory(reference)
