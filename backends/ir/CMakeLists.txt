add_library(cnum_ir STATIC
  hopfield.cpp layers.cpp minivm.cpp minivm_builder.cpp operations.cpp primitives.cpp taps.cpp tensor_geometry.cpp)
target_link_libraries(cnum_ir PUBLIC cnum_base)
cnum_warnings(cnum_ir)
