add_library(cnum_core STATIC
  account.cpp array.cpp gene_lowering.cpp hopfield.cpp hopfield_lowering.cpp host_memory.cpp layers.cpp minivm.cpp
  minivm_builder.cpp module.cpp operations.cpp primitive_lowering.cpp primitives.cpp shape.cpp taps.cpp
  tensor_geometry.cpp)
target_link_libraries(cnum_core PRIVATE ${CMAKE_DL_LIBS})
cnum_warnings(cnum_core)
