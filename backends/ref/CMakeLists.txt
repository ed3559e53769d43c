add_library(cnum_ref STATIC
  evaluate.cpp evolve.cpp gene_equation.cpp hopfield.cpp layers.cpp primitives.cpp ref.cpp selection.cpp tensors.cpp)
target_link_libraries(cnum_ref PUBLIC cnum_interface)
cnum_warnings(cnum_ref)
