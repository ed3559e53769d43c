add_library(cnum_mpi STATIC cluster.cpp ranks.cpp fetch.cpp maps.cpp partition.cpp products.cpp split_array.cpp stepping.cpp)
target_link_libraries(cnum_mpi PUBLIC cnum_interface)
cnum_warnings(cnum_mpi)
cnum_seldom_run(cnum_mpi)

# Without Open MPI there is no module, and -b mpi says so.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  cnum_module(cnum_transport LOADED_BY cnum_mpi SOURCES transport/transport.cpp LIBRARIES MPI::MPI_CXX)
endif()
