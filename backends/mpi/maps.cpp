#include "backends/mpi/maps.h"

#include <list>

#include "backends/base/interrupts.h"
#include "backends/ir/minivm_builder.h"
#include "backends/mpi/split_array.h"

namespace cnum::mpi {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// Along one axis: `count` cells from `first` on, taken as a whole image and read `rest` further on.
struct Source {
  Index first;
  Index rest;
};

// What gives the `count` places from `wanted` on. Unless the image is periodic, it stops at the image's edge.
Source source_of(Index wanted, Index count, Index size, Boundary::Kind boundary) {
  if (boundary == Boundary::Kind::periodic) return {wanted, 0};
  if (boundary == Boundary::Kind::zeroflux) {
    wanted = resolve(Boundary::Kind::periodic, wanted + count, 2 * size) - count;
    if (wanted > size) return {2 * size - wanted - count, count};  // Wholly in the mirror.
  }
  const Index first = std::clamp<Index>(wanted, 0, size - count);
  return {first, wanted - first};
}

// input[tap.down, tap.right], for which a rank fetches no more than the size of its part.
ArrayPtr shifted(Ranks& ranks, const ArrayPtr& input, const minivm::Weight& tap, const Map& map) {
  const Partition cut = ranks.partition(map.shape);
  const auto sources_of = [&](const Rect& part) {
    return std::pair(source_of(part.top + tap.down, part.height(), cut.height, map.boundary.kind),
                     source_of(part.left + tap.right, part.width(), cut.width, map.boundary.kind));
  };
  const ArrayPtr window = SplitArray::of(*input).window([&](int rank) {
    const Rect part = cut.part(rank);
    const auto [rows, cols] = sources_of(part);
    return part.moved(rows.first - part.top, cols.first - part.left);
  });
  return SplitArray::made(ranks, input->shape(), map.precision, [&](const Rect& part, const Shape& shape) {
    const auto [rows, cols] = sources_of(part);
    minivm::Builder builder;
    const NodeId cells = builder.neighbour(builder.input(0), static_cast<int>(rows.rest), static_cast<int>(cols.rest));
    return ranks.local().map({shape, map.precision, builder.extract(cells), {window}, map.boundary});
  });
}

// Makes an input of each value that a halo does not serve: a far neighbour, and one that must wrap although `row` and
// `col` do not.
void store_far_values(Ranks& ranks, Map& map) {
  constexpr int kFar = 32;
  minivm::Program& program = map.program;
  const std::vector<Margin> margins = margins_of(program);
  const bool must_wrap = map.boundary.kind == Boundary::Kind::periodic && program.knows_place();
  for (std::size_t id = 0; id < program.nodes.size(); ++id) {
    minivm::Node& node = program.nodes[id];
    const minivm::Node& operand = program.nodes[node.operands[0]];
    if (node.opcode == Opcode::bounded && must_wrap) {
      Map before = map;
      before.program = {minivm::part_of(program, node.operands[0]), program.parameters};
      map.inputs.push_back(mpi::map(ranks, std::move(before)));
    } else if (node.opcode == Opcode::stencil && operand.opcode == Opcode::input && margins[id] == Margin()) {
      const minivm::Stencil& taps = program.stencils[node.index];
      if (taps.size() > 1 || taps[0].parameter != minivm::kUnitWeight || reach_of(taps).widest() < kFar) continue;
      map.inputs.push_back(shifted(ranks, map.inputs[operand.index], taps[0], map));
    } else {
      continue;
    }
    node = {.opcode = Opcode::input, .index = static_cast<std::int32_t>(map.inputs.size()) - 1};
  }
}

// The Map on a window, with no inputs yet.
Map on_window(const Map& map, const Rect& window) {
  Map local{shape_in(window, map.shape), map.precision, map.program, {}, map.boundary};
  if (!map.program.knows_place()) return local;
  minivm::Builder builder;
  std::vector<NodeId> inputs(map.inputs.size());
  for (int input = 0; input < std::ssize(inputs); ++input) inputs[input] = builder.input(input);
  local.program =
      builder.extract(builder.substitute(builder.splice(map.program, inputs), [&](NodeId id) -> std::optional<NodeId> {
        const Opcode opcode = builder.node(id).opcode;
        if (opcode != Opcode::row && opcode != Opcode::col) return std::nullopt;
        return builder.apply(Opcode::add, id,
                             builder.constant(static_cast<double>(opcode == Opcode::row ? window.top : window.left)));
      }));
  return local;
}

Map on_part(const Map& map, const Rect& part) {
  Map local = on_window(map, part);
  for (const ArrayPtr& input : map.inputs) local.inputs.push_back(part_of(input));
  return local;
}

}  // namespace

ArrayPtr map(Ranks& ranks, Map operation) {
  store_far_values(ranks, operation);
  const Shape& shape = operation.shape;
  const Depth depth = Depth::of(reach_of(operation.program, operation.boundary.kind));
  const auto compute_part = [&](const Rect& part, const Shape&) { return ranks.local().map(on_part(operation, part)); };
  if (depth.is_none()) return SplitArray::made(ranks, shape, operation.precision, compute_part);

  const Exchange exchange = Exchange::for_halos(ranks, shape, operation.boundary.kind, depth);
  std::list<Fetch> fetches;
  for (const ArrayPtr& input : operation.inputs) fetches.push_back(SplitArray::of(*input).fetch(exchange));
  const auto result = SplitArray::made(ranks, shape, operation.precision, compute_part);

  std::vector<Windows> inputs;
  for (Fetch& fetch : fetches) inputs.push_back(fetch.windows());
  const std::vector<Piece> pieces = pieces_of(ranks.partition(shape), ranks.rank(), operation.boundary.kind, depth);
  Windows results{result->part()};
  for (std::size_t strip = 1; strip < pieces.size(); ++strip) {
    Map local = on_window(operation, pieces[strip].window);
    for (const Windows& input : inputs) local.inputs.push_back(input[strip]);
    results.push_back(std::const_pointer_cast<Array>(ranks.local().map(local)));
  }
  update_halos(pieces, results);
  return result;
}

double reduce(Ranks& ranks, const Map& cells, Reduction reduction) {
  if (reach_of(cells.program) != Margin()) {
    return reduce(ranks, {cells.shape, cells.precision, minivm::unary(Opcode::input), {map(ranks, cells)}}, reduction);
  }
  const Rect part = ranks.own_part(cells.shape);
  return ranks.fold(reduction,
                    part.empty() ? neutral_of(reduction) : ranks.local().reduce(on_part(cells, part), reduction));
}

ArrayPtr noise(Ranks& ranks, const Noise& operation) {
  return SplitArray::made(ranks, operation.shape, operation.precision, [&](const Rect& part, const Shape& shape) {
    std::shared_ptr<Array> result = ranks.local().allocate(shape, operation.precision);
    std::vector<double> cells(shape.width);
    for (Index line = 0; line < shape.channels * shape.height; ++line) {
      check_interrupt();
      const Region row{line / shape.height, line % shape.height, 0, 1, shape.width};
      Index cell = cell_index(operation.shape, row.channel, part.top + row.row, part.left);
      for (double& value : cells) value = operation.at(cell++);
      write_cells(*result, row, cells);
    }
    return result;
  });
}

ArrayPtr rearrange_channels(Ranks& ranks, const Rearrangement& operation) {
  const Index plane = operation.shape.plane_cells();
  const auto is_of_channels = [&](const Walk& walk) {
    return walk.offset % plane == 0 && walk.strides == std::vector<Index>{1};
  };
  for (const auto& [source, sides, from, to] : operation.pieces) {
    if (source->shape().height != operation.shape.height || source->shape().width != operation.shape.width ||
        !is_of_channels(from) || !is_of_channels(to) || sides[0] % plane != 0) {
      return nullptr;
    }
  }
  return SplitArray::made(ranks, operation.shape, operation.precision, [&](const Rect&, const Shape& shape) {
    Rearrangement local = operation;
    local.shape = shape;
    for (auto& [source, sides, from, to] : local.pieces) {
      source = part_of(source);
      for (Index* cells : {sides.data(), &from.offset, &to.offset}) *cells = *cells / plane * shape.plane_cells();
    }
    return ranks.local().perform(local);
  });
}

}  // namespace cnum::mpi
