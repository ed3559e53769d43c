#include "backends/interface/windows.h"

#include "backends/ir/minivm_builder.h"

namespace cnum {
namespace {

// Rows or columns of a window that come from evenly spaced ones of the image, or from a fixed side.
struct Segment {
  Index first = 0;
  Index count = 0;
  Index source = 0;
  Index stride = 0;
  std::optional<double> value;
};

std::vector<Segment> segments_of(Index first, Index end, Index size, const Boundary& before, const Boundary& after) {
  using Kind = Boundary::Kind;
  std::vector<Segment> segments;
  for (Index at = first; at < end; at += segments.back().count) {
    const Boundary& side = at < 0 ? before : after;
    const Index source = resolve(side.kind, at, size);
    Segment segment{at - first, size - source, source, 1};
    if (at != source || source == kOutside) {
      if (side.kind == Kind::fixed || side.kind == Kind::nearest || size == 1) {
        segment = {at - first, (at < 0 ? 0 : end) - at, source, 0};
        if (side.kind == Kind::fixed) segment.value = side.value;
      } else if (side.kind == Kind::zeroflux && resolve(Kind::periodic, at, 2 * size) >= size) {
        segment = {at - first, source + 1, source, -1};
      }
    }
    segment.count = std::min(segment.count, end - at);
    segments.push_back(segment);
  }
  return segments;
}

}  // namespace

ArrayPtr window_of(Backend& backend, const ArrayPtr& array, const Sides& sides, const Rect& area) {
  const Shape& shape = array->shape();
  Rearrangement window{{area.height(), area.width(), shape.channels, shape.filters}, array->precision()};
  check_limits(window.shape);
  const std::vector<Segment> across =
      segments_of(area.left, area.right, shape.width, sides.of[Sides::kLeft], sides.of[Sides::kRight]);
  for (const Segment& rows :
       segments_of(area.top, area.bottom, shape.height, sides.of[Sides::kTop], sides.of[Sides::kBottom])) {
    for (const Segment& cols : across) {
      Rearrangement::Piece piece{
          array,
          {shape.channels, rows.count, cols.count},
          {rows.source * shape.width + cols.source, {shape.plane_cells(), rows.stride * shape.width, cols.stride}},
          {rows.first * area.width() + cols.first, {window.shape.plane_cells(), area.width(), 1}}};
      if (const std::optional<double> value = cols.value ? cols.value : rows.value) {
        const std::shared_ptr<Array> cell = backend.allocate({}, array->precision());
        write_cells(*cell, std::array{*value});
        piece.source = cell;
        piece.from = {0, {0, 0, 0}};
      }
      window.pieces.push_back(std::move(piece));
    }
  }
  return backend.perform(window);
}

WindowedMap windowed(const Map& map, int near) {
  using minivm::NodeId;
  using minivm::Opcode;
  std::vector<std::pair<int, minivm::Weight>> sources(map.inputs.size());
  for (int input = 0; input < std::ssize(sources); ++input) sources[input].first = input;
  const minivm::Graph rest = rewritten(
      map.program, [&](minivm::GraphBuilder& builder, const minivm::Node& node, NodeId id) -> std::optional<NodeId> {
        if (node.opcode != Opcode::stencil || !is_plain_neighbour(map.program.stencils[node.index]))
          return std::nullopt;
        const minivm::Node& operand = map.program.nodes[map.program.nodes[id].operands[0]];
        if (operand.opcode != Opcode::input || reach_of(map.program.stencils[node.index]).widest() <= near)
          return std::nullopt;
        sources.emplace_back(operand.index, map.program.stencils[node.index].front());
        return builder.input(static_cast<int>(sources.size()) - 1);
      });
  const Rect area = Rect::of(map.shape).grown(reach_of(rest));
  Map larger{{area.height(), area.width(), map.shape.channels, map.shape.filters}, map.precision, map.program};
  minivm::Parameters& numbers = larger.program.parameters;
  static_cast<minivm::Graph&>(larger.program) =
      rewritten(rest, [&](minivm::GraphBuilder& builder, const minivm::Node& node, NodeId) -> std::optional<NodeId> {
        if (node.opcode != Opcode::row && node.opcode != Opcode::col) return std::nullopt;
        numbers.push_back(static_cast<double>(node.opcode == Opcode::row ? area.top : area.left));
        return builder.apply(Opcode::add, builder.apply(node.opcode),
                             builder.parameter(static_cast<int>(numbers.size()) - 1));
      });
  std::vector<WindowedMap::Source> windows;
  for (const int index : renumber_inputs(larger.program)) {
    const auto& [input, offset] = sources[index];
    windows.push_back({input, area.moved(offset.down, offset.right)});
  }
  return {std::move(larger), std::move(windows), area};
}

ArrayPtr map_through_windows(Backend& backend, const Map& map, const Sides& sides) {
  auto [larger, sources, area] = windowed(map, 0);
  for (const auto& [input, window] : sources)
    larger.inputs.push_back(window_of(backend, map.inputs[input], sides, window));
  const ArrayPtr cells = backend.map(larger);
  return larger.shape == map.shape ? cells : backend.perform(Overlay{map.shape, cells, nullptr, area.top, area.left});
}

}  // namespace cnum
