add_library(cnum_io STATIC files.cpp input_file.cpp npy.cpp npy_header.cpp output_file.cpp)
target_link_libraries(cnum_io PUBLIC cnum_core PRIVATE fmt::fmt)
cnum_warnings(cnum_io)
