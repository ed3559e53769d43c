#include "vm/onnx/operators/operators.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"

namespace cnum::onnx {

const Operator* find_operator(std::string_view type) {
  static const std::vector<Operator> all = [] {
    std::vector<Operator> list;
    for (const auto family : {cellwise_operators, gaussian_operators, logic_operators, move_operators, resize_operators,
                              shape_operators, sum_operators, window_operators}) {
      std::ranges::copy(family(), std::back_inserter(list));
    }
    return list;
  }();
  const auto found = std::ranges::find(all, type, &Operator::type);
  return found != all.end() ? &*found : nullptr;
}

Tensor aligned(const Tensor& tensor, Index axis, Index rank) {
  if (axis + tensor.rank() > rank) {
    throw Error(fmt::format("{} does not fit from axis {} on, among {} axes", to_text(tensor.dims), axis, rank));
  }
  Dims dims = tensor.dims;
  dims.resize(rank - axis, 1);
  return reshaped(tensor, dims);
}

const Tensor& input_of_rank(const Invocation& call, Index least, Index most) {
  const Tensor& input = call.input();
  if (input.rank() < least || input.rank() > most) {
    throw Error(fmt::format("its input is {}, but must have {} axes", to_text(input.dims),
                            least == most ? std::to_string(least) : fmt::format("{} to {}", least, most)));
  }
  return input;
}

}  // namespace cnum::onnx
