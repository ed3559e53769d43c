add_library(cnum_values STATIC boundary_options.cpp deferred.cpp in_place.cpp names.cpp printing.cpp tracer.cpp
  tracer_draws.cpp tracer_equations.cpp tracer_slopes.cpp value.cpp)
target_link_libraries(cnum_values PUBLIC cnum_gradients cnum_numerics fmt::fmt)
cnum_warnings(cnum_values)
