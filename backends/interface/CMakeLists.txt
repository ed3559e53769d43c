add_library(cnum_interface STATIC account.cpp gene_lowering.cpp hopfield_lowering.cpp primitive_lowering.cpp)
target_link_libraries(cnum_interface PUBLIC cnum_ir)
cnum_warnings(cnum_interface)
