cnum_test(io_test
  SOURCES
    container_test.cpp damage_test.cpp npy_test.cpp picture_read_test.cpp picture_write_test.cpp support.cpp table_test.cpp
    whole_file_test.cpp
  LIBRARIES cnum_io cnum_ref)
set_source_files_properties(support.cpp PROPERTIES COMPILE_DEFINITIONS CNUM_PYTHON="${CNUM_SYSTEM_PYTHON}")

# A program that links OpenCV pays for it at every start.
add_test(NAME io_links_no_opencv COMMAND ldd $<TARGET_FILE:io_test>)
set_tests_properties(io_links_no_opencv PROPERTIES FAIL_REGULAR_EXPRESSION opencv)
