// An ONNX file as plain data. Each tensor has as many cells as its sides say; nothing else has been checked.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "vm/onnx/tensor.h"

namespace cnum::onnx {

// Of a kind that cnum has no use for, such as "string tensors". It is an error only where it is needed.
struct Unsupported {
  std::string kind;
};

// Numbers and lists of them are tensors too, as many attributes became inputs in later opsets.
using Attribute = std::variant<Tensor, std::string, Unsupported>;

struct Node {
  std::string type;                 // After its domain and a dot, if that is not ONNX's own.
  std::vector<std::string> inputs;  // One that is left out has no name.
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
};

struct Input {
  std::string name;
  std::optional<Dims> dims;  // As declared; -1 for a free side.
};

struct Model {
  Index opset = 0;
  std::vector<Input> inputs;  // Those that are no constants.
  std::vector<std::string> outputs;
  std::map<std::string, Tensor> constants;
  std::map<std::string, Unsupported> unsupported;  // Inputs and constants, by name.
  std::vector<Node> nodes;
};

// Gives `count` bytes from `offset` on, of the file that a model names as the place of some weights.
using SideReader = std::function<std::string(const std::string& location, std::size_t offset, std::size_t count)>;

// All that cnum sees of the module that holds ONNX and protobuf. Both throw Error with the cause alone.
struct Reader {
  Model (*model)(std::string_view bytes, const SideReader& side);
  Tensor (*tensor)(std::string_view bytes, const SideReader& side);
};

// Loads the module on the first call.
const Reader& reader();

// Throws Error with the cause alone.
Model read_model(const std::filesystem::path& file);

// A name from a model, short and harmless enough for a message.
std::string printable(std::string_view name);

}  // namespace cnum::onnx
