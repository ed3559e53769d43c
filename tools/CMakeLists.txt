add_subdirectory(cnum)
