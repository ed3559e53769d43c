// The module that turns protobuf's messages into a Model.
#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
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

// IEEE's float of 16 bits. A list holds its bits in an integer.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const double finite = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    const double size = exponent < 31 ? finite : fraction == 0 ? INFINITY : NAN;
    return bits >> 15 != 0 ? -size : size;
  }
};

// The upper half of a float.
struct BrainFloat {
  std::uint16_t bits;

  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

std::size_t byte_count(const ::onnx::StringStringEntryProto& entry) {
  const std::string& text = entry.value();
  std::size_t count = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (fault != std::errc() || end != text.data() + text.size()) {
    throw Error(
        fmt::format("the model is damaged: the {} of a tensor in a side file is no count of bytes", entry.key()));
  }
  return count;
}

// Without a stated length, it is the one that the tensor's sides call for.
std::string external_bytes(const TensorProto& proto, double wanted, const SideReader& side_reader) {
  std::string location;
  std::size_t offset = 0;
  auto length = static_cast<std::size_t>(wanted < 0x1p62 ? wanted : 0x1p62);
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = byte_count(entry);
    if (entry.key() == "length") length = byte_count(entry);
  }
  if (location.empty()) throw Error("the model is damaged: a tensor is in a side file that it does not name");
  return side_reader(location, offset, length);
}

// The cells are either raw bytes of `Cell`, here or in a side file, or in the field `listed`.
template <class Cell, class List>
Tensor decoded(const TensorProto& proto, const List& listed, Element element, const SideReader& side_reader) {
  const Dims dims(proto.dims().begin(), proto.dims().end());
  double wanted = 1;  // A double cannot wrap around.
  for (const Index side : dims) {
    if (side < 0) throw Error(fmt::format("the model is damaged: a tensor has a side of {}", side));
    wanted *= static_cast<double>(side);
  }
  const bool is_external = proto.data_location() == TensorProto::EXTERNAL;
  const std::string external = is_external ? external_bytes(proto, wanted * sizeof(Cell), side_reader) : "";
  const std::string& raw = is_external ? external : proto.raw_data();
  const double found = raw.empty() ? listed.size() : static_cast<double>(raw.size()) / sizeof(Cell);
  if (found != wanted) {
    throw Error(
        fmt::format("the model is damaged: a tensor holds {} values, but its sides call for {}", found, wanted));
  }
  std::vector<double> cells(static_cast<std::size_t>(found));
  for (std::size_t i = 0; i < cells.size(); ++i) {
    Cell cell{};
    // A listed value is at least as wide as a cell, which is in its first bytes.
    const void* bytes = raw.empty() ? static_cast<const void*>(listed.data() + i) : raw.data() + i * sizeof(Cell);
    std::memcpy(&cell, bytes, sizeof(Cell));
    cells[i] = static_cast<double>(cell);
  }
  return {dims, element, std::make_shared<const std::vector<double>>(std::move(cells))};
}

Attribute contents_of(const TensorProto& proto, const SideReader& side) {
  if (proto.has_segment()) return Unsupported{"tensors in segments"};
  switch (proto.data_type()) {
    case TensorProto::FLOAT:
      return decoded<float>(proto, proto.float_data(), Element::f32, side);
    case TensorProto::FLOAT16:
      return decoded<Half>(proto, proto.int32_data(), Element::f32, side);
    case TensorProto::BFLOAT16:
      return decoded<BrainFloat>(proto, proto.int32_data(), Element::f32, side);
    case TensorProto::DOUBLE:
      return decoded<double>(proto, proto.double_data(), Element::f64, side);
    case TensorProto::INT64:
      return decoded<std::int64_t>(proto, proto.int64_data(), Element::whole, side);
    case TensorProto::INT32:
      return decoded<std::int32_t>(proto, proto.int32_data(), Element::whole, side);
    case TensorProto::BOOL:
      return decoded<std::uint8_t>(proto, proto.int32_data(), Element::truth, side);
    default:
      return Unsupported{type_name(proto.data_type()) + " tensors"};
  }
}

Attribute attribute_of(const AttributeProto& proto, const SideReader& side) {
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
      return contents_of(proto.t(), side);
    default:
      return Unsupported{"attributes of the type " + lower_case(AttributeProto::AttributeType_Name(proto.type()))};
  }
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

Node node_of(const ::onnx::NodeProto& proto, const SideReader& side) {
  Node node{is_standard(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
            {proto.input().begin(), proto.input().end()},
            {proto.output().begin(), proto.output().end()}};
  for (const AttributeProto& attribute : proto.attribute()) {
    if (!node.attributes.emplace(attribute.name(), attribute_of(attribute, side)).second) {
      throw Error("the model is damaged: a node has the same attribute twice");
    }
  }
  return node;
}

void add_constant(const TensorProto& proto, const SideReader& side, Model& model) {
  Attribute contents = contents_of(proto, side);
  if (auto* unsupported = std::get_if<Unsupported>(&contents)) {
    model.unsupported[proto.name()] = std::move(*unsupported);
  } else if (!model.constants.emplace(proto.name(), std::get<Tensor>(contents)).second) {
    throw Error("the model is damaged: two of its constants have the same name");
  }
}

bool is_real(int type) {
  return type == TensorProto::FLOAT || type == TensorProto::DOUBLE || type == TensorProto::FLOAT16 ||
         type == TensorProto::BFLOAT16;
}

void add_input(const ::onnx::ValueInfoProto& proto, Model& model) {
  // Older models list their weights among the inputs.
  if (model.constants.contains(proto.name()) || model.unsupported.contains(proto.name())) return;
  const auto& type = proto.type().tensor_type();
  if (!proto.type().has_tensor_type()) {
    model.unsupported[proto.name()] = {"inputs that are no tensors"};
  } else if (!is_real(type.elem_type())) {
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

Model decode_model(std::string_view bytes, const SideReader& side) {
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
  for (const auto& tensor : graph.initializer()) add_constant(tensor, side, model);
  for (const auto& tensor : graph.sparse_initializer()) model.unsupported[tensor.values().name()] = {"sparse tensors"};
  for (const auto& input : graph.input()) add_input(input, model);
  for (const auto& output : graph.output()) model.outputs.push_back(output.name());
  for (const auto& node : graph.node()) model.nodes.push_back(node_of(node, side));
  return model;
}

Tensor decode_tensor(std::string_view bytes, const SideReader& side) {
  TensorProto proto;
  if (!parse(bytes, proto)) throw Error("it is not an ONNX tensor");
  const Attribute contents = contents_of(proto, side);
  if (const auto* unsupported = std::get_if<Unsupported>(&contents)) throw Error("cnum has no " + unsupported->kind);
  return std::get<Tensor>(contents);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const Reader cnum_onnx_reader{decode_model, decode_tensor};

}  // namespace cnum::onnx
