#include "vm/values/in_place.h"

#include <algorithm>
#include <cmath>

#include "backends/base/exact.h"

namespace cnum {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// Beyond this share of an image, one pass over all of it is as quick.
constexpr Index kSmallPart = 4;

// The deleter of an ArrayPtr whose cells can pass to another.
struct CellOwner {
  std::shared_ptr<Array> cells;

  void operator()(const Array* /*array*/) { cells.reset(); }
};

ArrayPtr lent(const std::shared_ptr<Array>& cells) { return {cells.get(), CellOwner{cells}}; }

// Rows or columns from `first` to before `end`.
struct Extent {
  Index first = 0;
  Index end = 0;

  Index size() const { return std::max<Index>(end - first, 0); }
  Extent operator&(const Extent& other) const { return {std::max(first, other.first), std::min(end, other.end)}; }
};

struct Rectangle {
  Extent rows;
  Extent cols;

  static Rectangle of(const Shape& shape, Index top = 0, Index left = 0) {
    return {{top, top + shape.height}, {left, left + shape.width}};
  }
  Index cells() const { return rows.size() * cols.size(); }
  bool is_small_in(const Shape& shape) const { return cells() * kSmallPart <= shape.plane_cells(); }
  Rectangle operator&(const Rectangle& other) const { return {rows & other.rows, cols & other.cols}; }
};

// Copies what falls within `to` when the corner of `from` is put at (top, left). A failure leaves `to` as it was.
void copy_cells(const Array& from, Array& to, Index top, Index left) {
  const Rectangle part = Rectangle::of(from.shape(), top, left) & Rectangle::of(to.shape());
  if (part.cells() == 0) return;
  const auto [rows, cols] = part;
  std::vector<std::byte> cells(part.cells() * cell_bytes(to.precision()));
  for (Index channel = 0; channel < to.shape().channels; ++channel) {
    const Index source = from.shape().channels == 1 ? 0 : channel;
    from.read({source, rows.first - top, cols.first - left, rows.size(), cols.size()}, cells.data());
    to.write({channel, rows.first, cols.first, rows.size(), cols.size()}, cells.data());
  }
}

// Of `count` lines, those whose number may stand in that relation to `number`.
Extent lines_where(Opcode relation, double number, Index count) {
  const auto line = [&](double at) { return static_cast<Index>(std::clamp(at, 0.0, static_cast<double>(count))); };
  if (std::isnan(number)) return {0, count};
  const Index below = line(std::ceil(number));
  const Index not_above = line(std::floor(number) + 1);
  switch (relation) {
    case Opcode::equal:
      return {below, not_above};
    case Opcode::less:
      return {0, below};
    case Opcode::less_equal:
      return {0, not_above};
    case Opcode::greater:
      return {not_above, count};
    case Opcode::greater_equal:
      return {below, count};
    default:
      return {0, count};
  }
}

Opcode mirrored(Opcode relation) {
  for (const auto& [one, other] :
       {std::pair(Opcode::less, Opcode::greater), std::pair(Opcode::less_equal, Opcode::greater_equal)}) {
    if (relation == one || relation == other) return relation == one ? other : one;
  }
  return relation;
}

// A rectangle outside which the map's result is its input `old`.
Rectangle changed_part(const Map& map, const ArrayPtr& old) {
  const std::vector<minivm::Node>& nodes = map.program.nodes;
  const Rectangle whole = Rectangle::of(map.shape);
  std::vector<Rectangle> may_hold(nodes.size(), whole);
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    const auto [a, b, c] = nodes[id].operands;
    if (operand_count(nodes[id].opcode) != 2) continue;
    if (nodes[id].opcode == Opcode::logical_and) may_hold[id] = may_hold[a] & may_hold[b];
    const bool is_mirrored = nodes[a].opcode == Opcode::parameter;
    const Opcode place = nodes[is_mirrored ? b : a].opcode;
    const minivm::Node& number = nodes[is_mirrored ? a : b];
    if (number.opcode != Opcode::parameter || (place != Opcode::row && place != Opcode::col)) continue;
    Extent& lines = place == Opcode::row ? may_hold[id].rows : may_hold[id].cols;
    lines = lines & lines_where(is_mirrored ? mirrored(nodes[id].opcode) : nodes[id].opcode,
                                round_to(map.precision, map.program.parameters[number.index]),
                                place == Opcode::row ? map.shape.height : map.shape.width);
  }

  const auto is_old = [&](NodeId id) {
    return nodes[id].opcode == Opcode::input && map.inputs[nodes[id].index] == old;
  };
  Rectangle part = whole;
  for (NodeId id = map.program.results.front(); nodes[id].opcode == Opcode::select;) {
    const auto [condition, then, otherwise] = nodes[id].operands;
    if (!is_old(then) && !is_old(otherwise)) break;
    if (is_old(otherwise)) part = part & may_hold[condition];
    id = is_old(otherwise) ? then : otherwise;
  }
  return part;
}

// What a map must cover to be right on `part`. One that looks past an edge takes the whole axis, for any boundary.
Rectangle window_for(const Rectangle& part, const Map& map) {
  const auto widened = [](const Extent& lines, Index before, Index after, Index count) {
    const Extent wide{lines.first - before, lines.end + after};
    return wide.first < 0 || wide.end > count ? Extent{0, count} : wide;
  };
  const Margin reach = reach_of(map.program, map.boundary.kind);
  return {widened(part.rows, reach.up, reach.down, map.shape.height),
          widened(part.cols, reach.left, reach.right, map.shape.width)};
}

Shape cropped(Shape shape, const Rectangle& part) {
  shape.height = part.rows.size();
  shape.width = part.cols.size();
  return shape;
}

ArrayPtr cropped(Backend& backend, const Array& array, const Rectangle& part) {
  const std::shared_ptr<Array> result = backend.allocate(cropped(array.shape(), part), array.precision());
  copy_cells(array, *result, -part.rows.first, -part.cols.first);
  return result;
}

// The map of the window's cells alone, in which row() and col() still count from the whole image's corner.
Map cropped(Backend& backend, const Map& map, const Rectangle& window) {
  Map result = map;
  result.shape = cropped(map.shape, window);
  minivm::Builder builder;
  std::vector<NodeId> inputs;
  for (ArrayPtr& input : result.inputs) {
    inputs.push_back(builder.input(static_cast<int>(inputs.size())));
    input = cropped(backend, *input, window);
  }
  result.program = builder.extract(builder.substitute(builder.splice(map.program, inputs), [&](NodeId id) {
    const Opcode opcode = builder.node(id).opcode;
    const Index first = opcode == Opcode::row ? window.rows.first : opcode == Opcode::col ? window.cols.first : 0;
    if (first == 0) return std::optional<NodeId>();
    return std::optional(builder.apply(Opcode::add, id, builder.constant(static_cast<double>(first))));
  }));
  return result;
}

// The cells in which the map differs from `old`, with no canvas yet; nothing unless they are few.
std::optional<Overlay> changes_by(Backend& backend, const Map& map, const ArrayPtr& old) {
  if (map.shape != old->shape() || map.precision != old->precision()) return std::nullopt;
  // Further out, the sum of a window's own row() and its corner might round.
  if (std::max(map.shape.height, map.shape.width) > exact_limit(map.precision) / 2) return std::nullopt;
  const Rectangle part = changed_part(map, old);
  if (part.cells() == 0 || !part.is_small_in(map.shape)) return std::nullopt;
  const Rectangle window = window_for(part, map);
  if (!window.is_small_in(map.shape)) return std::nullopt;

  ArrayPtr patch = backend.map(cropped(backend, map, window));
  if (window.cells() != part.cells()) {
    const Shape size = cropped(map.shape, part);
    patch = cropped(backend, *patch,
                    Rectangle::of(size, part.rows.first - window.rows.first, part.cols.first - window.cols.first));
  }
  return Overlay{map.shape, std::move(patch), nullptr, part.rows.first, part.cols.first};
}

}  // namespace

ArrayPtr overlaid(Backend& backend, const Overlay& overlay, long leaving) {
  const auto& [shape, patch, canvas, top, left] = overlay;
  const bool is_small = (Rectangle::of(patch->shape(), top, left) & Rectangle::of(shape)).is_small_in(shape);
  if (!backend.writes_in_place() || !is_small || shape != canvas->shape() || patch->precision() != canvas->precision())
    return backend.perform(overlay);

  const CellOwner* owner = std::get_deleter<CellOwner>(canvas);
  if (owner != nullptr && canvas.use_count() == 1 + leaving) {
    ArrayPtr result = lent(owner->cells);
    copy_cells(*patch, *owner->cells, top, left);
    return result;
  }
  ArrayPtr copy = backend.perform(overlay);
  return copy.use_count() == 1 ? lent(std::const_pointer_cast<Array>(copy)) : copy;
}

bool assign_in_place(Value& destination, Value fresh, Tracer& tracer) {
  Backend& backend = tracer.backend();
  const auto* old = std::get_if<Image>(&destination);
  if (old == nullptr || !std::holds_alternative<Pending>(fresh)) {
    destination = tracer.computed(std::move(fresh));
    return false;
  }
  Map map = tracer.map_of(fresh);
  if (!backend.writes_in_place()) {
    const bool is_small = map.shape == old->array->shape() && changed_part(map, old->array).is_small_in(map.shape);
    destination = tracer.computed(std::move(fresh));
    return is_small;
  }
  std::optional<Overlay> changes = changes_by(backend, map, old->array);
  if (!changes) {
    destination = Image{backend.map(map), is_truth(fresh)};
    return false;
  }
  // These two hold the old array.
  map.inputs.clear();
  tracer.begin_statement({});
  changes->canvas = old->array;
  destination = Image{overlaid(backend, *changes, 1), is_truth(fresh)};
  return true;
}

}  // namespace cnum
