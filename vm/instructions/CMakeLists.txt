add_library(cnum_instructions STATIC
  animations.cpp arrays.cpp associative.cpp boundaries.cpp call.cpp catalogue.cpp cell_trace.cpp classic.cpp
  colours.cpp plot.cpp
  counting.cpp creation.cpp drawing.cpp dynamics.cpp files.cpp fitting.cpp functions.cpp gene.cpp hopfield.cpp
  instruction.cpp layers.cpp layout.cpp learning.cpp life_rule.cpp maths.cpp messages.cpp movement.cpp network.cpp
  optimiser.cpp products.cpp run_driver.cpp seeds.cpp stepping.cpp tables.cpp tem_file.cpp tem_network.cpp viewing.cpp)
target_link_libraries(cnum_instructions PUBLIC cnum_values cnum_io cnum_numerics PRIVATE cnum_figures cnum_learning cnum_onnx)
cnum_warnings(cnum_instructions)
