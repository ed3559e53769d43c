find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

cnum_module(cnum_onnx_reader LOADED_BY cnum_onnx SOURCES reader.cpp LIBRARIES onnx_proto protobuf::libprotobuf fmt::fmt)
