add_library(cnum_io STATIC
  animation_writer.cpp cluster_files.cpp files.cpp frames.cpp growing_file.cpp input_file.cpp npy.cpp npy_header.cpp 
  npy_series.cpp npz.cpp rle.cpp
  output_file.cpp picture_bytes.cpp picture_cells.cpp picture_codecs.cpp picture_format.cpp picture_reader.cpp
  picture_writer.cpp table_head.cpp table_reader.cpp table_rows.cpp table_value.cpp table_writer.cpp)
target_link_libraries(cnum_io PUBLIC cnum_interface PRIVATE fmt::fmt)
cnum_warnings(cnum_io)
add_subdirectory(archives)
add_subdirectory(codecs)
add_subdirectory(drawing)
add_subdirectory(figures)
add_subdirectory(video)

# At -O2 GCC vectorises only loops whose length it knows.
set_source_files_properties(npy.cpp picture_writer.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<BOOL:${CNUM_SANITIZE}>>:-O3;-fno-trapping-math>")
