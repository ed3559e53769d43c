#include "vm/onnx/recipe.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"

namespace cnum::onnx {
namespace {

void copy_box(const Rearrangement::Piece& box, std::size_t axis, const double* from, double* to) {
  for (Index i = 0; i < box.sides[axis]; ++i) {
    if (axis + 1 == box.sides.size()) {
      to[i * box.to.strides[axis]] = from[i * box.from.strides[axis]];
    } else {
      copy_box(box, axis + 1, from + i * box.from.strides[axis], to + i * box.to.strides[axis]);
    }
  }
}

bool moves_nothing(const Rearrangement::Piece& box, Index cells) {
  return box.sides == Dims{cells} && box.from.strides.front() == 1 && box.to.strides.front() == 1;
}

bool is_known(const Tensor& tensor) { return tensor.known != nullptr; }

}  // namespace

Rearrangement::Piece simplified(const Dims& sides, const Walk& from, const Walk& to) {
  Rearrangement::Piece box{.from = {from.offset}, .to = {to.offset}};
  for (std::size_t axis = 0; axis < sides.size(); ++axis) {
    const Index side = sides[axis];
    if (side == 1) continue;
    if (!box.sides.empty() && box.from.strides.back() == side * from.strides[axis] &&
        box.to.strides.back() == side * to.strides[axis]) {
      box.sides.back() *= side;
      box.from.strides.back() = from.strides[axis];
      box.to.strides.back() = to.strides[axis];
    } else {
      box.sides.push_back(side);
      box.from.strides.push_back(from.strides[axis]);
      box.to.strides.push_back(to.strides[axis]);
    }
  }
  if (box.sides.empty()) box.sides = box.from.strides = box.to.strides = {1};
  return box;
}

void Recipe::spend(Index cells) {
  if (cells > allowance_) {
    throw Error(fmt::format("it makes a constant of {} values, where there is room for {}", cells, allowance_));
  }
  allowance_ -= cells;
}

Tensor Recipe::add(Task task) {
  const auto check = [](const Dims& dims) {
    if (cells_of(dims) == 0) throw Error(fmt::format("a tensor of {} has no cells", to_text(dims)));
  };
  check(task.dims);
  for (const Tensor& input : task.inputs) check(input.dims);
  const Element element = task.inputs.empty() ? Element::f32 : task.inputs.front().element;
  tasks_.push_back(std::move(task));
  return {tasks_.back().dims, element, nullptr, static_cast<int>(tasks_.size()) - 1};
}

Tensor Recipe::apply(minivm::Opcode function, std::vector<Tensor> operands) {
  Dims dims;
  for (const Tensor& operand : operands) dims = broadcast_dims(dims, operand.dims);
  const Element element = minivm::cell_function(function).gives_truth
                              ? Element::truth
                              : operands[function == minivm::Opcode::select ? 1 : 0].element;
  if (!std::ranges::all_of(operands, is_known)) {
    Tensor result = add({dims, std::move(operands), function});
    result.element = element;
    return result;
  }

  spend(cells_of(dims));
  for (Tensor& operand : operands) {
    if (operand.known->size() != 1) operand = expanded(operand, dims);
  }
  std::vector<double> cells(cells_of(dims));
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    std::array<double, 3> values{};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const std::vector<double>& known = *operands[i].known;
      values[i] = known[known.size() == 1 ? 0 : cell];
    }
    cells[cell] = minivm::apply(function, values[0], values[1], values[2]);
  }
  return constant(dims, std::move(cells), element);
}

Tensor Recipe::converted(Tensor tensor, Element element) {
  using minivm::Opcode;
  if (element == Element::truth) return apply(Opcode::not_equal, {tensor, number(0)});
  if (element == Element::whole) {
    const Tensor size = apply(Opcode::floor, {apply(Opcode::abs, {tensor})});
    tensor = apply(Opcode::multiply, {apply(Opcode::sign, {tensor}), size});
  } else if (element == Element::f32 && tensor.known) {
    spend(cells_of(tensor.dims));
    std::vector<double> cells = *tensor.known;
    for (double& cell : cells) cell = round_to(Precision::f32, cell);
    tensor = constant(tensor.dims, std::move(cells));
  }
  tensor.element = element;
  return tensor;
}

Tensor Recipe::rearrange(const Dims& dims, std::vector<Piece> pieces, std::optional<double> fill) {
  const Index count = cells_of(dims);
  const Element element = pieces.empty() ? Element::f32 : pieces.front().source.element;
  Rearrangement operation{.fill = fill};
  std::vector<Tensor> sources;
  for (Piece& piece : pieces) {
    if (cells_of(piece.sides) == 0) continue;
    operation.pieces.push_back(simplified(piece.sides, piece.from, piece.to));
    sources.push_back(std::move(piece.source));
  }
  if (sources.size() == 1 && cells_of(sources[0].dims) == count && moves_nothing(operation.pieces[0], count)) {
    return reshaped(sources[0], dims);
  }
  if (!std::ranges::all_of(sources, is_known)) return add({dims, std::move(sources), std::move(operation)});

  spend(count);
  std::vector<double> cells(count, fill.value_or(0));
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Rearrangement::Piece& box = operation.pieces[i];
    copy_box(box, 0, sources[i].known->data() + box.from.offset, cells.data() + box.to.offset);
  }
  return constant(dims, std::move(cells), element);
}

Tensor Recipe::view(const Tensor& source, const Dims& dims, Walk from) {
  return rearrange(dims, {{source, dims, std::move(from), {0, strides_of(dims)}}});
}

Tensor Recipe::expanded(const Tensor& source, const Dims& dims) {
  return view(source, dims, {0, broadcast_strides(source.dims, dims)});
}

Tensor Recipe::transposed(const Tensor& source, const Dims& order) {
  Dims dims;
  Walk from;
  for (const Index axis : order) {
    dims.push_back(source.dims[axis]);
    from.strides.push_back(cells_after(source.dims, axis));
  }
  return view(source, dims, from);
}

Tensor Recipe::resample(const Tensor& source, Index axis, Index taps, Dims places, std::vector<double> weights) {
  Dims dims = source.dims;
  dims[axis] = std::ssize(places) / taps;
  const Lines lines{nullptr, cells_before(dims, axis), source.dims[axis], cells_after(dims, axis)};
  return add({dims,
              {source},
              Resampling{.lines = lines, .taps = taps, .places = std::move(places), .weights = std::move(weights)}});
}

Tensor Recipe::pick(const Tensor& source, Index axis, const Dims& places) {
  if (!source.known) return resample(source, axis, 1, places, std::vector(places.size(), 1.0));
  Dims dims = source.dims;
  dims[axis] = std::ssize(places);
  spend(cells_of(dims));
  const Index inner = cells_after(dims, axis);
  std::vector<double> cells;
  for (Index outer = 0; std::ssize(cells) < cells_of(dims); ++outer) {
    for (const Index place : places) {
      const auto first = source.known->begin() + (outer * source.dims[axis] + place) * inner;
      cells.insert(cells.end(), first, first + inner);
    }
  }
  return constant(dims, std::move(cells), source.element);
}

}  // namespace cnum::onnx
