cnum_test(runtime_test SOURCES in_place_test.cpp numbers_test.cpp packed_test.cpp
  LIBRARIES cnum_backends cnum_compiler cnum_runtime)
