add_subdirectory(ref)
add_subdirectory(cpu)
