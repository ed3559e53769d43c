// Backend::perform(), through a back end's other operations or on its host.
#include <algorithm>
#include <cmath>

#include "backends/interface/hopfield_lowering.h"
#include "backends/interface/windows.h"
#include "backends/ir/minivm_builder.h"

namespace cnum {
namespace {

using minivm::NodeId;
using minivm::Opcode;

Walk reading_order(const Shape& shape, Index offset = 0) {
  return {offset, {shape.channels == 1 ? 0 : shape.plane_cells(), shape.width, 1}};
}

ArrayPtr walked(Backend& backend, const ArrayPtr& source, const Walk& from, const Shape& shape) {
  return backend.perform(Rearrangement{
      shape, source->precision(), {{source, {shape.channels, shape.height, shape.width}, from, reading_order(shape)}}});
}

ArrayPtr lowered(Backend& backend, const Transposition& operation) {
  const Shape& shape = operation.input->shape();
  return walked(backend, operation.input, {0, {shape.plane_cells(), 1, shape.width}},
                {shape.width, shape.height, shape.channels, shape.filters});
}

ArrayPtr lowered(Backend& backend, const Spreading& operation) {
  const Shape& shape = operation.input->shape();
  const Walk from = operation.line == Line::row ? Walk{operation.index * shape.width, {shape.plane_cells(), 0, 1}}
                                                : Walk{operation.index, {shape.plane_cells(), shape.width, 0}};
  return walked(backend, operation.input, from, shape);
}

ArrayPtr lowered(Backend& backend, const Accumulation& operation) {
  const ArrayPtr& input = operation.input;
  const Shape& shape = input->shape();
  const auto [height, width, channels, filters] = shape;
  if (operation.line == Line::row) {
    const LineReduction sums{{height, 1, channels}, input->precision(), {input, channels * height, width, 1}};
    return walked(backend, backend.perform(sums), {0, {height, 1, 0}}, shape);
  }
  const LineReduction sums{{1, width, channels}, input->precision(), {input, channels, height, width}};
  return walked(backend, backend.perform(sums), {0, {width, 0, 1}}, shape);
}

ArrayPtr lowered(Backend& backend, const Overlay& operation) {
  const Shape& shape = operation.shape;
  Rearrangement result{shape, operation.patch->precision()};
  const auto add = [&](const ArrayPtr& source, Index top, Index left) {
    const Shape& own = source->shape();
    const Index row = std::max<Index>(top, 0);
    const Index col = std::max<Index>(left, 0);
    const Index height = std::min(shape.height, top + own.height) - row;
    const Index width = std::min(shape.width, left + own.width) - col;
    if (height <= 0 || width <= 0) return;
    result.pieces.push_back({source,
                             {shape.channels, height, width},
                             reading_order(own, (row - top) * own.width + col - left),
                             reading_order(shape, row * shape.width + col)});
  };
  if (operation.canvas) add(operation.canvas, 0, 0);
  add(operation.patch, operation.top, operation.left);
  return backend.perform(result);
}

// A run of bits is a remainder of a quotient, and both are exact as the divisors are powers of two.
ArrayPtr lowered(Backend& backend, const Matching& operation) {
  minivm::Builder builder;
  const NodeId number = builder.input(0);
  const auto shifted = [&](int bits) {
    return builder.apply(Opcode::floor,
                         builder.apply(Opcode::multiply, number, builder.constant(std::ldexp(1, -bits))));
  };
  NodeId fits = builder.constant(1);
  for (int low = 0, high = 0; operation.cares >> low != 0; low = high + 1) {
    for (high = low; (operation.cares >> high & 1) != 0;) ++high;
    if (high == low) continue;
    const NodeId above = builder.apply(Opcode::multiply, shifted(high), builder.constant(std::ldexp(1, high - low)));
    const NodeId wanted = builder.constant(static_cast<double>(operation.ones % (std::uint64_t{1} << high) >> low));
    const NodeId run = builder.apply(Opcode::subtract, shifted(low), above);
    fits = builder.apply(Opcode::logical_and, fits, builder.apply(Opcode::equal, run, wanted));
  }
  Map map{operation.input->shape(), operation.input->precision(), builder.extract(fits)};
  if (operation.cares != 0) map.inputs = {operation.input};
  return backend.map(map);
}

ArrayPtr lowered(Backend& backend, const FirstTrue& operation) {
  const Shape& shape = operation.input->shape();
  const Precision precision = operation.input->precision();
  const bool has_exact_places = precision == Precision::f64 || shape.cells() <= Index{1} << 24;
  minivm::Builder builder;
  const NodeId row_start =
      builder.apply(Opcode::multiply, builder.apply(Opcode::row), builder.constant(static_cast<double>(shape.width)));
  const NodeId place = builder.apply(Opcode::add, row_start, builder.apply(Opcode::col));
  const NodeId input = builder.input(0);
  const NodeId place_if_true = builder.apply(Opcode::select, input, place, builder.constant(HUGE_VAL));
  Map map{shape, has_exact_places ? precision : Precision::f64, builder.extract(place_if_true), {operation.input}};
  const double first = backend.reduce(map, Reduction::min);

  map.program = builder.extract(builder.apply(Opcode::equal, place, builder.constant(first)));
  map.inputs.clear();
  const ArrayPtr tag = backend.map(map);
  return has_exact_places ? tag : backend.map({shape, precision, builder.extract(input), {tag}});
}

ArrayPtr lowered(Backend& backend, const HopfieldTraining& operation) { return train_by_products(backend, operation); }

// A matrix product for each row of taps, with a copy of the cells that each of those meets.
ArrayPtr lowered(Backend& backend, const WeightGradient& operation) {
  const Window& rows = operation.layer.rows;
  const Window& cols = operation.layer.cols;
  const Precision precision = operation.layer.precision;
  const Index inputs = operation.layer.inputs;
  const Index outputs = operation.layer.outputs;
  ArrayPtr input = operation.input;
  if (const Shape& own = input->shape(); rows.before + rows.after + cols.before + cols.after > 0) {
    input = window_of(backend, input, Sides(),
                      {-rows.before, own.height + rows.after, -cols.before, own.width + cols.after});
  }
  const Shape& padded = input->shape();
  const auto [height, width, channels, filters] = operation.seed->shape();
  const Index images = channels / outputs;
  const Index plane = height * width;
  const Index depth = images * plane;
  const ArrayPtr seed = backend.perform(Rearrangement{
      {images, plane, outputs},
      precision,
      {{operation.seed, {outputs, images, plane}, {0, {plane, outputs * plane, 1}}, {0, {depth, plane, 1}}}}});
  Rearrangement result{operation.shape(), precision};
  const Index lines = inputs * cols.size;
  for (Index down = 0; down < rows.size; ++down) {
    const Walk windows{
        down * rows.dilation * padded.width,
        {padded.plane_cells(), cols.dilation, inputs * padded.plane_cells(), rows.stride * padded.width, cols.stride}};
    const ArrayPtr met = backend.perform(Rearrangement{{images, plane, lines},
                                                       precision,
                                                       {{input,
                                                         {inputs, cols.size, images, height, width},
                                                         windows,
                                                         {0, {cols.size * depth, depth, plane, width, 1}}}}});
    const ArrayPtr sums = backend.perform(
        Product{{outputs, lines}, precision, 1, outputs, lines, depth, {seed, 0, depth}, {met, 0, depth}});
    result.pieces.push_back(
        {sums, {outputs * inputs, cols.size}, {0, {cols.size, 1}}, {down * cols.size, {rows.size * cols.size, 1}}});
  }
  return backend.perform(result);
}

// Any other goes to the host.
ArrayPtr lowered(Backend& backend, auto operation) {
  return backend.on_host(operation.arrays(), [&](Backend& host) { return host.perform(operation); });
}

}  // namespace

ArrayPtr Backend::perform(const Operation& operation) {
  return std::visit([&](const auto& own) { return lowered(*this, own); }, operation);
}

}  // namespace cnum
