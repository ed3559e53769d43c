// One declaration for each ONNX operator. The survey checks a node against it before anything is lowered.
#pragma once

#include <string_view>
#include <vector>

#include "vm/onnx/invocation.h"

namespace cnum::onnx {

inline constexpr Index kNewestOpset = 23;
inline constexpr std::size_t kAnyNumber = -1;

struct Operator {
  std::string_view type;
  Tensor (*lower)(const Invocation&) = nullptr;
  std::size_t most_inputs = 1;
  // Of all opsets, with spaces between. One that may have only some values lists them: "mode=DCR|CRD".
  std::string_view attributes;
  std::size_t most_outputs = 1;
};

// Null if there is none.
const Operator* find_operator(std::string_view type);

// The families, each in the file of its name.
std::vector<Operator> cellwise_operators();
std::vector<Operator> gaussian_operators();
std::vector<Operator> logic_operators();
std::vector<Operator> move_operators();
std::vector<Operator> resize_operators();
std::vector<Operator> shape_operators();
std::vector<Operator> sum_operators();
std::vector<Operator> window_operators();

// With sides of 1 added behind, so that its first axis meets that axis of a tensor of that rank.
Tensor aligned(const Tensor& tensor, Index axis, Index rank);

// Throws Error unless the first input has from `least` to `most` axes.
const Tensor& input_of_rank(const Invocation& call, Index least, Index most = kMaxRank);

}  // namespace cnum::onnx
