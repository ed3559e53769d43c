add_subdirectory(ref)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(sim)
add_subdirectory(mpi)

add_library(cnum_backends STATIC registry.cpp)
target_link_libraries(cnum_backends PUBLIC cnum_core PRIVATE cnum_cpu cnum_cuda_emulator cnum_mpi cnum_ref cnum_sim)
cnum_warnings(cnum_backends)
