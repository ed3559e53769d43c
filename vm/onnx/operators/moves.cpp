// Operators that move cells and compute nothing.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "backends/base/error.h"
#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

void check_count(std::string_view name, const Dims& list, std::size_t count) {
  if (list.size() != count) throw Error(fmt::format("{} is {}, but must have {} values", name, list_text(list), count));
}

Tensor transpose(const Invocation& call) {
  const Tensor& input = call.input();
  Dims reversed = first_axes(input.rank());
  std::ranges::reverse(reversed);
  const Dims order = call.optional_wholes("perm").value_or(reversed);
  check_count("perm", order, input.dims.size());
  return call.recipe.transposed(input, checked_axes(order, input.rank()));
}

Tensor concat(const Invocation& call) {
  Dims dims = call.input().dims;
  const Index axis = checked_axis(call.whole("axis"), std::ssize(dims));
  std::vector<Recipe::Piece> pieces;
  Index length = 0;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const Tensor& part = call.input(i);
    if (part.dims.size() == dims.size()) dims[axis] = part.dims[axis];
    if (part.dims != dims) {
      throw Error(fmt::format("{} and {} cannot be joined: they may differ only on axis {}", to_text(call.input().dims),
                              to_text(part.dims), axis));
    }
    pieces.push_back({part, part.dims, {0, strides_of(part.dims)}, {length * cells_after(dims, axis)}});
    dims[axis] = length += part.dims[axis];
    cells_of(dims);  // For its check of the limits, before an offset can overflow.
  }
  for (Recipe::Piece& piece : pieces) piece.to.strides = strides_of(dims);
  return call.recipe.rearrange(dims, std::move(pieces));
}

Tensor slice(const Invocation& call) {
  const Tensor& input = call.input();
  const Dims starts = call.wholes("starts", 1);
  const Dims ends = call.wholes("ends", 2);
  const Dims axes =
      checked_axes(call.optional_wholes("axes", 3).value_or(first_axes(std::ssize(starts))), input.rank());
  const Dims steps = call.optional_wholes("steps", 4).value_or(Dims(starts.size(), 1));
  check_count("ends", ends, starts.size());
  check_count("axes", axes, starts.size());
  check_count("steps", steps, starts.size());
  Dims dims = input.dims;
  Walk from{0, strides_of(dims)};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (steps[i] == 0) throw Error("a step is 0");
    const Index side = dims[axes[i]];
    if (side == 0) continue;
    const Index step = std::clamp(steps[i], -side, side);
    const auto place = [&](Index at, Index least) {
      return std::clamp(at < 0 ? at + side : at, least, step > 0 ? side : side - 1);
    };
    const Index start = place(starts[i], 0);
    const Index distance = step > 0 ? place(ends[i], 0) - start : start - place(ends[i], -1);
    dims[axes[i]] = (std::max<Index>(distance, 0) + std::abs(step) - 1) / std::abs(step);
    from.offset += start * from.strides[axes[i]];
    from.strides[axes[i]] *= step;
  }
  return call.recipe.view(input, dims, from);
}

Tensor split(const Invocation& call) {
  const Tensor& input = call.input();
  const Index axis = checked_axis(call.whole("axis", 0), input.rank());
  const Index side = input.dims[axis];
  const Index parts = std::ssize(call.node.outputs);
  Dims lengths = call.optional_wholes("split", 1).value_or(Dims(parts, side / parts));
  if (call.setting("num_outputs") != nullptr) {
    if (call.setting("split", 1) != nullptr) throw Error("it has both split and num_outputs");
    if (call.whole("num_outputs") != parts) {
      throw Error(fmt::format("num_outputs is {}, but it has {} outputs", call.whole("num_outputs"), parts));
    }
    lengths.assign(parts, divide_up(side, parts));
    lengths.back() = side - (parts - 1) * lengths.front();
  }
  check_count("split", lengths, parts);
  if (std::ranges::any_of(lengths, [&](Index length) { return length < 0 || length > side; }) ||
      std::reduce(lengths.begin(), lengths.end()) != side) {
    throw Error(fmt::format("a side of {} cannot be split into {}", side, list_text(lengths)));
  }
  Dims dims = input.dims;
  dims[axis] = lengths[call.output];
  const Index start = std::reduce(lengths.begin(), lengths.begin() + static_cast<Index>(call.output));
  return call.recipe.view(input, dims, {start * cells_after(dims, axis), strides_of(input.dims)});
}

Tensor gather(const Invocation& call) {
  const Tensor& input = call.input();
  const Index axis = checked_axis(call.whole("axis", 0), input.rank());
  const Index side = input.dims[axis];
  Dims places = call.wholes("indices", 1);
  for (Index& place : places) {
    if (place < -side || place >= side) throw Error(fmt::format("there is no index {} on a side of {}", place, side));
    if (place < 0) place += side;
  }
  Dims dims = input.dims;
  dims.insert(dims.erase(dims.begin() + axis), call.input(1).dims.begin(), call.input(1).dims.end());
  return reshaped(call.recipe.pick(input, axis, places), dims);
}

Tensor expand(const Invocation& call) {
  return call.recipe.expanded(call.input(), broadcast_dims(call.input().dims, call.wholes("the shape", 1)));
}

Tensor tile(const Invocation& call) {
  const Tensor& input = call.input();
  const Dims repeats = call.wholes("repeats", 1);
  check_count("repeats", repeats, input.dims.size());
  Dims sides;
  Dims dims;
  Walk from;
  for (Index axis = 0; axis < input.rank(); ++axis) {
    sides.insert(sides.end(), {repeats[axis], input.dims[axis]});
    dims.push_back(cells_of(std::span(sides).last(2)));
    from.strides.insert(from.strides.end(), {0, cells_after(input.dims, axis)});
  }
  return reshaped(call.recipe.view(input, sides, from), dims);
}

Tensor depth_to_space(const Invocation& call) {
  const Tensor& input = input_of_rank(call, 4, 4);
  const Dims& dims = input.dims;
  const Index block = call.whole("blocksize");
  if (block < 1 || block > kMaxSide || dims[1] % (block * block) != 0) {
    throw Error(fmt::format("the channels of {} do not make blocks of {} x {}", to_text(dims), block, block));
  }
  const Index depth = dims[1] / (block * block);
  const bool depth_first = call.word("mode", "DCR") == "CRD";
  const Tensor parts = reshaped(input, depth_first ? Dims{dims[0], depth, block, block, dims[2], dims[3]}
                                                   : Dims{dims[0], block, block, depth, dims[2], dims[3]});
  return reshaped(call.recipe.transposed(parts, depth_first ? Dims{0, 1, 4, 2, 5, 3} : Dims{0, 3, 4, 1, 5, 2}),
                  {dims[0], depth, dims[2] * block, dims[3] * block});
}

Tensor space_to_depth(const Invocation& call) {
  const Tensor& input = input_of_rank(call, 4, 4);
  const Dims& dims = input.dims;
  const Index block = call.whole("blocksize");
  if (block < 1 || dims[2] % block != 0 || dims[3] % block != 0) {
    throw Error(fmt::format("{} does not divide into blocks of {} x {}", to_text(dims), block, block));
  }
  const Tensor parts = reshaped(input, {dims[0], dims[1], dims[2] / block, block, dims[3] / block, block});
  return reshaped(call.recipe.transposed(parts, {0, 3, 5, 1, 2, 4}),
                  {dims[0], dims[1] * block * block, dims[2] / block, dims[3] / block});
}

// The cell that stands for one outside a side.
Index place_inside(Index at, Index side, std::string_view mode) {
  if (mode == "wrap") return (at % side + side) % side;
  if (mode == "edge" || side == 1) return std::clamp<Index>(at, 0, side - 1);
  const Index period = 2 * (side - 1);
  const Index phase = std::abs(at) % period;
  return phase < side ? phase : period - phase;
}

Tensor padded_with(double value, Recipe& recipe, Recipe::Piece kept, const Dims& dims, const Dims& pads) {
  kept.from.strides = strides_of(kept.source.dims);
  kept.to.strides = strides_of(dims);
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    kept.from.offset += std::max<Index>(-pads[axis], 0) * kept.from.strides[axis];
    kept.to.offset += std::max<Index>(pads[axis], 0) * kept.to.strides[axis];
  }
  Tensor result = recipe.rearrange(dims, {kept}, value);
  const bool is_border = dims.size() == 4 && std::ranges::min(pads) == 0 && pads[0] + pads[1] + pads[4] + pads[5] == 0;
  if (is_border && value == 0 && result.task != kept.source.task) {
    recipe.task_of(result).zero_border = {pads[2], pads[3], pads[6], pads[7]};
  }
  return result;
}

// Before each axis, and then after each.
Dims pads_of(const Invocation& call) {
  const Index rank = call.input().rank();
  const Dims axes = checked_axes(call.optional_wholes("axes", 3).value_or(first_axes(rank)), rank);
  const Dims stated = call.wholes("pads", 1);
  check_count("pads", stated, 2 * axes.size());
  Dims pads(2 * rank, 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    pads[axes[i]] = stated[i];
    pads[rank + axes[i]] = stated[axes.size() + i];
  }
  return pads;
}

// Negative padding crops.
Tensor pad(const Invocation& call) {
  Tensor input = call.input();
  const Index rank = input.rank();
  const Dims pads = pads_of(call);
  Dims dims;
  Recipe::Piece kept{input};
  for (Index axis = 0; axis < rank; ++axis) {
    const Index side = input.dims[axis];
    dims.push_back(pads[axis] + side + pads[rank + axis]);
    kept.sides.push_back(side + std::min<Index>(pads[axis], 0) + std::min<Index>(pads[rank + axis], 0));
    if (kept.sides.back() < 1) {
      throw Error(fmt::format("the pads {} leave nothing of {}", list_text(pads), to_text(input.dims)));
    }
  }
  cells_of(dims);  // For its check of the limits.
  const std::string_view mode = call.word("mode", "constant");
  if (mode == "constant") return padded_with(call.real("value", 0, 2), call.recipe, kept, dims, pads);
  for (Index axis = 0; axis < rank; ++axis) {
    if (pads[axis] == 0 && pads[rank + axis] == 0) continue;
    call.recipe.spend(dims[axis]);
    const Index cropped = std::max<Index>(-pads[axis], 0);
    Dims places;
    for (Index at = 0; at < dims[axis]; ++at) {
      places.push_back(cropped + place_inside(at - pads[axis] - cropped, kept.sides[axis], mode));
    }
    input = call.recipe.pick(input, axis, places);
  }
  return input;
}

}  // namespace

std::vector<Operator> move_operators() {
  return {
      {"Concat", concat, kAnyNumber, "axis"},
      {"DepthToSpace", depth_to_space, 1, "blocksize mode=DCR|CRD"},
      {"Expand", expand, 2},
      {"Gather", gather, 2, "axis"},
      {"Pad", pad, 4, "mode=constant|reflect|edge|wrap pads value"},
      {"Slice", slice, 5, "axes ends starts"},
      {"SpaceToDepth", space_to_depth, 1, "blocksize"},
      {"Split", split, 2, "axis num_outputs split", kAnyNumber},
      {"Tile", tile, 2},
      {"Transpose", transpose, 1, "perm"},
  };
}

}  // namespace cnum::onnx
