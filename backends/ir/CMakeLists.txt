add_library(cnum_ir STATIC
  hopfield.cpp layers.cpp minivm.cpp minivm_builder.cpp networks.cpp operations.cpp step.cpp taps.cpp
  tensor_geometry.cpp terms.cpp weights.cpp passes/adjoint.cpp passes/adjoint_step.cpp
  passes/euler_cnn.cpp passes/flatten.cpp passes/form.cpp passes/gene.cpp
  passes/methods.cpp passes/places.cpp passes/sides.cpp passes/tangent.cpp
  bits/circuit.cpp bits/reach.cpp bits/rule.cpp bits/sums.cpp bits/tabulated.cpp)
target_link_libraries(cnum_ir PUBLIC cnum_base)
cnum_warnings(cnum_ir)
