find_path(CNUM_ONNX_TEST_DATA node/test_relu/model.onnx HINTS /usr/share/libonnx-testdata/data REQUIRED)
# The system's Python is the one that sees Debian's python3-onnx.
find_program(CNUM_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)

cnum_test(onnx_test
  SOURCES cases.cpp conformance_test.cpp damage_test.cpp plan_test.cpp
  LIBRARIES cnum_backends cnum_onnx)
target_compile_definitions(onnx_test PRIVATE CNUM_ONNX_TEST_DATA="${CNUM_ONNX_TEST_DATA}")

add_test(NAME onnx_networks_test
  COMMAND ${CNUM_SYSTEM_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}
    --cnum=$<TARGET_FILE:cnum>)

# A program that links protobuf pays for it at every start.
add_test(NAME cnum_links_no_protobuf COMMAND ldd $<TARGET_FILE:cnum>)
set_tests_properties(cnum_links_no_protobuf PROPERTIES FAIL_REGULAR_EXPRESSION "protobuf|onnx_proto")
