add_library(cnum_ref STATIC evaluate.cpp evolve.cpp gene_equation.cpp layers.cpp ref.cpp tensors.cpp)
target_link_libraries(cnum_ref PUBLIC cnum_core)
cnum_warnings(cnum_ref)
