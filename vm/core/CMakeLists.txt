add_library(cnum_core STATIC
  array.cpp gene_lowering.cpp hopfield.cpp hopfield_lowering.cpp host_memory.cpp layers.cpp minivm.cpp
  minivm_builder.cpp operations.cpp shape.cpp taps.cpp tensor_geometry.cpp)
cnum_warnings(cnum_core)
