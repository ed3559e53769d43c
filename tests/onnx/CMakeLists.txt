find_path(CNUM_ONNX_TEST_DATA node/test_relu/model.onnx HINTS /usr/share/libonnx-testdata/data REQUIRED)

cnum_test(onnx_test
  SOURCES cases.cpp conformance_test.cpp damage_test.cpp plan_test.cpp
  LIBRARIES cnum_backends cnum_onnx)
target_compile_definitions(onnx_test PRIVATE CNUM_ONNX_TEST_DATA="${CNUM_ONNX_TEST_DATA}")

cnum_pytest(onnx_networks_test)

# A program that links protobuf pays for it at every start.
add_test(NAME cnum_links_no_protobuf COMMAND ldd $<TARGET_FILE:cnum>)
set_tests_properties(cnum_links_no_protobuf PROPERTIES FAIL_REGULAR_EXPRESSION "protobuf|onnx_proto")
