add_library(cnum_instructions STATIC
  animations.cpp arrays.cpp associative.cpp call.cpp catalogue.cpp classic.cpp creation.cpp drawing.cpp dynamics.cpp files.cpp
  boundaries.cpp cell_trace.cpp counting.cpp life_rule.cpp maths.cpp seeds.cpp tables.cpp tem_file.cpp tem_network.cpp
  functions.cpp gene.cpp hopfield.cpp instruction.cpp layers.cpp layout.cpp learning.cpp messages.cpp movement.cpp
  network.cpp products.cpp run_driver.cpp stepping.cpp viewing.cpp)
target_link_libraries(cnum_instructions PUBLIC cnum_values cnum_io cnum_numerics PRIVATE cnum_learning cnum_onnx)
cnum_warnings(cnum_instructions)
