add_subdirectory(cnum)
add_subdirectory(reference)
add_subdirectory(bench)
add_subdirectory(gpu)
