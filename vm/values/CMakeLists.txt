add_library(cnum_values STATIC deferred.cpp in_place.cpp names.cpp printing.cpp tracer.cpp value.cpp)
target_link_libraries(cnum_values PUBLIC cnum_interface fmt::fmt)
cnum_warnings(cnum_values)
