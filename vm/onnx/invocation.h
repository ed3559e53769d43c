#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "vm/onnx/model.h"
#include "vm/onnx/recipe.h"

namespace cnum::onnx {

// A node while one of its outputs is lowered. Each accessor throws Error if what it finds is absent or of another kind.
struct Invocation {
  static constexpr std::size_t kNoInput = -1;

  const Node& node;
  Index opset;
  std::vector<const Tensor*> inputs;  // Null for one that is left out.
  std::size_t output;
  Recipe& recipe;

  bool has(std::size_t position) const { return position < inputs.size() && inputs[position] != nullptr; }
  const Tensor& input(std::size_t position = 0) const;
  // `name` is for the message.
  const Tensor& known_input(std::size_t position, std::string_view name) const;

  // The attribute, or the constant input that stands for it in later opsets. Null if there is neither.
  const Tensor* setting(std::string_view name, std::size_t position = kNoInput) const;
  // These stop at 2^53 either way, which is as good as ONNX's "to the end" and leaves room for sums.
  std::optional<Dims> optional_wholes(std::string_view name, std::size_t position = kNoInput) const;
  Dims wholes(std::string_view name, std::size_t position = kNoInput) const;
  Index whole(std::string_view name, std::optional<Index> fallback = {}) const;
  double real(std::string_view name, double fallback, std::size_t position = kNoInput) const;
  std::string_view word(std::string_view name, std::string_view fallback) const;

  // An attribute of `count` values, each from `least` to kMaxSide, and by default `least`.
  Dims sizes(std::string_view name, Index count, Index least) const;
};

}  // namespace cnum::onnx
