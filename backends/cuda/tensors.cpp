#include "backends/cuda/tensors.h"

#include <bit>

#include "backends/cuda/tiling.h"

namespace cnum::cuda {
namespace {

void copy_piece(const Context& context, const Rearrangement::Piece& piece, const Array& result) {
  const Box box(piece);
  const Uploaded<decltype(BoxArguments::axes)> axes(context.memory(), box.axes);
  const BoxArguments arguments{tensor_of(*piece.source, box.from), tensor_of(result, box.to).cells, axes.table()};
  const Index height = box.rows().side;
  const Index width = box.cols().side;
  if (box.transposes() && std::min(height, width) >= kWarp / 2) {
    const Index tiles = box.cells() / (height * width) * divide_up(height, kWarp) * divide_up(width, kWarp);
    const std::size_t bytes = cell_bytes(result.precision()) * kWarp * TransposeBox::kPitch;
    context.device().launch({tiles, TransposeBox::kThreads, bytes}, typed(result.precision(), TransposeBox{arguments}));
  } else {
    context.device().launch(launch_over<CopyBox>(box.cells()),
                            typed(result.precision(), CopyBox{arguments, {}, box.cells()}));
  }
}

// The length of each part, a multiple of `unit`, when `blocks` would take a sum of `length` terms whole.
Index span_for(Index length, Index blocks, Index unit) {
  return divide_up(divide_up(length, divide_up(kFullGrid, blocks)), unit) * unit;
}

int power_of_two_above(Index count, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<Index>(count, most))));
}

Index blocks_of(const LineGroups& groups) {
  return divide_up(groups.outer * groups.inner, LineGroups::kThreads / groups.lanes) * groups.parts;
}

Launch launch_of(const LineGroups& groups) {
  return {blocks_of(groups), LineGroups::kThreads, LineGroups::kThreads * sizeof(double)};
}

// `neighbours` is how many lines lie side by side in memory.
LineGroups groups_for(const Lines& lines, Index neighbours) {
  constexpr Index kLeastShare = 4;  // Cells for each thread of a line, and for each of a part.
  constexpr Index kLeastPartShare = 32;
  LineGroups groups{lines.outer, lines.length, lines.inner};
  groups.abreast = power_of_two_above(neighbours, kWarp);
  groups.lanes = power_of_two_above(divide_up(lines.length, kLeastShare), LineGroups::kThreads / groups.abreast);
  groups.span = span_for(lines.length, blocks_of(groups), groups.lanes * kLeastPartShare);
  groups.parts = divide_up(lines.length, groups.span);
  return groups;
}

// Gives the result of `whole`, where launch(result, divisor) folds each of its lines into `parts` cells.
template <class Work>
ArrayPtr fold_in_parts(const Context& context, LineReduction whole, Index parts, Work launch) {
  if (parts == 1) {
    ArrayPtr result = context.array(whole.shape, whole.precision);
    launch(tensor_of(*result), whole.divisor);
    return result;
  }
  Lines& lines = whole.lines;
  lines = {context.array({parts, lines.inner, lines.outer}, Precision::f64), lines.outer, parts, lines.inner};
  launch(tensor_of(*lines.array), 1);
  return perform(context, whole);
}

Factor factor_of(const Product::Factor& factor) {
  return {tensor_of(*factor.array), factor.batch_stride, factor.stride, factor.depth_stride};
}

}  // namespace

ArrayPtr perform(const Context& context, const Rearrangement& operation) {
  ArrayPtr result = context.array(operation.shape, operation.precision);
  if (operation.fill) {
    const Index cells = operation.shape.cells();
    const BoxArguments all{{}, tensor_of(*result).cells, {{Box::Axis{cells, 0, 1}}, nullptr, 1}};
    context.device().launch(launch_over<CopyBox>(cells),
                            typed(operation.precision, CopyBox{all, {}, cells, *operation.fill}));
  }
  for (const Rearrangement::Piece& piece : operation.pieces) copy_piece(context, piece, *result);
  return result;
}

ArrayPtr perform(const Context& context, const LineReduction& operation) {
  const Lines& lines = operation.lines;
  FoldLines call{{}, groups_for(lines, lines.inner), tensor_of(*lines.array), operation.reduction};
  return fold_in_parts(context, operation, call.groups.parts, [&](const Tensor& result, double divisor) {
    call.groups.result = result;
    call.groups.divisor = divisor;
    context.device().launch(launch_of(call.groups), call);
  });
}

ArrayPtr perform(const Context& context, const Resampling& operation) {
  ArrayPtr result = context.array(operation.shape, operation.precision);
  const Uploaded<decltype(Resample::places)> places(context.memory(), operation.places);
  const Uploaded<decltype(Resample::weights)> weights(context.memory(), operation.weights);
  const Resample call{.lines = tensor_of(*operation.lines.array),
                      .result = tensor_of(*result),
                      .cells = operation.shape.cells(),
                      .length = operation.lines.length,
                      .new_length = operation.new_length(),
                      .inner = operation.lines.inner,
                      .taps = operation.taps,
                      .places = places.table(),
                      .weights = weights.table()};
  context.device().launch(launch_over<Resample>(call.cells), call);
  return result;
}

ArrayPtr perform(const Context& context, const Product& operation) {
  const Index rows = operation.rows;
  const Index cols = operation.cols;
  const Factors factors{factor_of(operation.left), factor_of(operation.right), rows, cols};
  const LineReduction sums{
      operation.shape, operation.precision, {nullptr, operation.batch, operation.depth, rows * cols}};
  const Precision precision =
      std::max({operation.precision, factors.left.tensor.precision, factors.right.tensor.precision});

  // Most of a tile would be empty.
  if (std::min(rows, cols) < Multiply::kTile / 8 || std::max(rows, cols) <= Multiply::kTile / 4) {
    const Factor& larger = rows > cols ? factors.left : factors.right;
    Dots call{factors, {}, groups_for(sums.lines, larger.depth_stride < larger.stride ? 1 : rows * cols)};
    return fold_in_parts(context, sums, call.groups.parts, [&](const Tensor& result, double) {
      call.groups.result = result;
      context.device().launch(launch_of(call.groups), typed(precision, call));
    });
  }
  constexpr Index kLeastSpan = 512;
  const Index tiles = operation.batch * divide_up(rows, Multiply::kTile) * divide_up(cols, Multiply::kTile);
  const Index span = span_for(operation.depth, tiles, kLeastSpan);
  const Index parts = divide_up(operation.depth, span);
  const std::size_t bytes = cell_bytes(precision) * 2 * Multiply::kSlice * Multiply::kPitch;
  return fold_in_parts(context, sums, parts, [&](const Tensor& result, double) {
    context.device().launch({tiles * parts, Multiply::kThreads, bytes},
                            typed(precision, Multiply{factors, {}, operation.depth, span, parts, result}));
  });
}

ArrayPtr perform(const Context& context, const Pooling& operation) {
  if (const auto reduction = as_line_reduction(operation)) return perform(context, *reduction);
  ArrayPtr result = context.array(operation.shape, operation.input->precision());
  const Pool call{.input = tensor_of(*operation.input),
                  .result = tensor_of(*result),
                  .input_shape = operation.input->shape(),
                  .shape = operation.shape,
                  .rows = operation.rows,
                  .cols = operation.cols,
                  .kind = operation.kind};
  context.device().launch(launch_over<Pool>(operation.shape.cells()), call);
  return result;
}

}  // namespace cnum::cuda
