add_library(cnum_instructions STATIC
  arrays.cpp call.cpp catalogue.cpp classic.cpp creation.cpp dynamics.cpp files.cpp functions.cpp gene.cpp
  hopfield.cpp instruction.cpp layers.cpp messages.cpp stepping.cpp)
target_link_libraries(cnum_instructions PUBLIC cnum_values cnum_io)
cnum_warnings(cnum_instructions)
