add_subdirectory(ref)
add_subdirectory(cpu)

add_library(cnum_backends STATIC registry.cpp)
target_link_libraries(cnum_backends PUBLIC cnum_core PRIVATE cnum_cpu cnum_ref)
cnum_warnings(cnum_backends)
