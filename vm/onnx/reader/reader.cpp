// The module that turns protobuf's messages into a Model.
#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstring>

#include "backends/base/error.h"
#include "vm/onnx/model.h"

namespace cnum::onnx {
namespace {

using ::onnx::AttributeProto;
using ::onnx::TensorProto;

static_assert(std::endian::native == std::endian::little, "raw tensors are copied as they are");

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
  return text;
}

std::string type_name(int type) {
  return TensorProto::DataType_IsValid(type) ? lower_case(TensorProto::DataType_Name(type))
                                             : fmt::format("type {}", type);
}

template <class List>
Tensor tensor_of(Dims dims, const List& cells, Element element) {
  return {std::move(dims), element, std::make_shared<const std::vector<double>>(cells.begin(), cells.end())};
}

// The cells are either raw bytes of `Cell`, or in the field `listed`.
template <class Cell, class List>
Tensor decoded(const TensorProto& proto, const List& listed, Element element) {
  const Dims dims(proto.dims().begin(), proto.dims().end());
  double wanted = 1;  // A double cannot wrap around.
  for (const Index side : dims) {
    if (side < 0) throw Error(fmt::format("the model is damaged: a tensor has a side of {}", side));
    wanted *= static_cast<double>(side);
  }
  const std::string& raw = proto.raw_data();
  const double found = raw.empty() ? listed.size() : static_cast<double>(raw.size()) / sizeof(Cell);
  if (found != wanted) {
    throw Error(
        fmt::format("the model is damaged: a tensor holds {} values, but its sides call for {}", found, wanted));
  }
  if (raw.empty()) return tensor_of(dims, listed, element);
  std::vector<Cell> cells(raw.size() / sizeof(Cell));
  std::memcpy(cells.data(), raw.data(), raw.size());
  return tensor_of(dims, cells, element);
}

Attribute contents_of(const TensorProto& proto) {
  if (proto.data_location() == TensorProto::EXTERNAL) return Unsupported{"weights in external files"};
  if (proto.has_segment()) return Unsupported{"tensors in segments"};
  switch (proto.data_type()) {
    case TensorProto::FLOAT:
      return decoded<float>(proto, proto.float_data(), Element::f32);
    case TensorProto::DOUBLE:
      return decoded<double>(proto, proto.double_data(), Element::f64);
    case TensorProto::INT64:
      return decoded<std::int64_t>(proto, proto.int64_data(), Element::whole);
    case TensorProto::INT32:
      return decoded<std::int32_t>(proto, proto.int32_data(), Element::whole);
    case TensorProto::BOOL:
      return decoded<std::uint8_t>(proto, proto.int32_data(), Element::whole);
    default:
      return Unsupported{type_name(proto.data_type()) + " tensors"};
  }
}

Attribute attribute_of(const AttributeProto& proto) {
  switch (proto.type()) {
    case AttributeProto::FLOAT:
      return tensor_of({}, std::array{proto.f()}, Element::f32);
    case AttributeProto::INT:
      return tensor_of({}, std::array{proto.i()}, Element::whole);
    case AttributeProto::FLOATS:
      return tensor_of({proto.floats_size()}, proto.floats(), Element::f32);
    case AttributeProto::INTS:
      return tensor_of({proto.ints_size()}, proto.ints(), Element::whole);
    case AttributeProto::STRING:
      return proto.s();
    case AttributeProto::TENSOR:
      return contents_of(proto.t());
    default:
      return Unsupported{"attributes of the type " + lower_case(AttributeProto::AttributeType_Name(proto.type()))};
  }
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

Node node_of(const ::onnx::NodeProto& proto) {
  Node node{is_standard(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
            {proto.input().begin(), proto.input().end()},
            {proto.output().begin(), proto.output().end()}};
  for (const AttributeProto& attribute : proto.attribute()) {
    if (!node.attributes.emplace(attribute.name(), attribute_of(attribute)).second) {
      throw Error("the model is damaged: a node has the same attribute twice");
    }
  }
  return node;
}

void add_constant(const TensorProto& proto, Model& model) {
  Attribute contents = contents_of(proto);
  if (auto* unsupported = std::get_if<Unsupported>(&contents)) {
    model.unsupported[proto.name()] = std::move(*unsupported);
  } else if (!model.constants.emplace(proto.name(), std::get<Tensor>(contents)).second) {
    throw Error("the model is damaged: two of its constants have the same name");
  }
}

void add_input(const ::onnx::ValueInfoProto& proto, Model& model) {
  // Older models list their weights among the inputs.
  if (model.constants.contains(proto.name()) || model.unsupported.contains(proto.name())) return;
  const auto& type = proto.type().tensor_type();
  if (!proto.type().has_tensor_type()) {
    model.unsupported[proto.name()] = {"inputs that are no tensors"};
  } else if (type.elem_type() != TensorProto::FLOAT && type.elem_type() != TensorProto::DOUBLE) {
    model.unsupported[proto.name()] = {type_name(type.elem_type()) + " inputs"};
  }
  Input& input = model.inputs.emplace_back(Input{proto.name()});
  if (!type.has_shape()) return;
  input.dims.emplace();
  for (const auto& side : type.shape().dim()) input.dims->push_back(side.dim_value() > 0 ? side.dim_value() : -1);
}

template <class Message>
bool parse(std::string_view bytes, Message& message) {
  if (bytes.empty()) throw Error("the file is empty");
#if GOOGLE_PROTOBUF_VERSION < 4022000  // Later versions have no silencer.
  const google::protobuf::LogSilencer silencer;
#endif
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

Model decode_model(std::string_view bytes) {
  ::onnx::ModelProto proto;
  if (!parse(bytes, proto) || !proto.has_graph()) {
    if (bytes.starts_with("version https://git-lfs")) throw Error("it is a Git LFS pointer; fetch the model itself");
    if (!proto.has_ir_version()) throw Error("it is not an ONNX model");
    throw Error(fmt::format("the model is damaged, or cut off after {} bytes", bytes.size()));
  }
  Model model;
  for (const auto& opset : proto.opset_import()) {
    if (is_standard(opset.domain())) model.opset = opset.version();
  }
  // They follow the graph in the file.
  if (proto.opset_import().empty()) throw Error("the model names no opset: it is cut off, or older than ONNX 1.0");
  const ::onnx::GraphProto& graph = proto.graph();
  for (const auto& tensor : graph.initializer()) add_constant(tensor, model);
  for (const auto& tensor : graph.sparse_initializer()) model.unsupported[tensor.values().name()] = {"sparse tensors"};
  for (const auto& input : graph.input()) add_input(input, model);
  for (const auto& output : graph.output()) model.outputs.push_back(output.name());
  for (const auto& node : graph.node()) model.nodes.push_back(node_of(node));
  return model;
}

Tensor decode_tensor(std::string_view bytes) {
  TensorProto proto;
  if (!parse(bytes, proto)) throw Error("it is not an ONNX tensor");
  const Attribute contents = contents_of(proto);
  if (const auto* unsupported = std::get_if<Unsupported>(&contents)) throw Error("cnum has no " + unsupported->kind);
  return std::get<Tensor>(contents);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const Reader cnum_onnx_reader{decode_model, decode_tensor};

}  // namespace cnum::onnx
