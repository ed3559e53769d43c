add_library(cnum_interface STATIC account.cpp backend.cpp hopfield_lowering.cpp lowering.cpp map_run.cpp
  wide_stencils.cpp windows.cpp)
target_link_libraries(cnum_interface PUBLIC cnum_ir)
cnum_warnings(cnum_interface)
