find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

add_library(cnum_onnx_reader MODULE reader.cpp)
target_link_libraries(cnum_onnx_reader PRIVATE onnx_proto protobuf::libprotobuf fmt::fmt)
cnum_warnings(cnum_onnx_reader)
