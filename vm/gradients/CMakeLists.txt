add_library(cnum_gradients STATIC
  backward.cpp layers.cpp maps.cpp moves.cpp numbers.cpp operations.cpp runs.cpp tape.cpp taped_backend.cpp)
target_link_libraries(cnum_gradients PUBLIC cnum_interface)
cnum_warnings(cnum_gradients)
