#include "vm/values/deferred.h"

#include <algorithm>
#include <utility>

#include "backends/base/error.h"
#include "backends/interface/wide_stencils.h"
#include "backends/ir/minivm_builder.h"

namespace cnum {
namespace {

class DeferredArray final : public Array {
 public:
  DeferredArray(Backend& backend, Map map) : Array(map.shape, map.precision), backend_(backend), map_(std::move(map)) {}

  void read(const Region& region, void* cells) const override { computed()->read(region, cells); }
  void write(const Region& /*region*/, const void* /*cells*/) override { throw Error("this image is already made"); }

  const ArrayPtr& computed() const {
    if (!cells_) cells_ = backend_.map(map_);
    map_ = {};
    return cells_;
  }

  // Its Map, if `reader` can hold that. Only one reader does, or the work would be done over and over.
  const Map* lend_to(const Map& reader) const {
    const bool shares_boundary =
        map_.program.stencils.empty() || reader.program.stencils.empty() || map_.boundary == reader.boundary;
    return cells_ || !shares_boundary || std::exchange(is_lent_, true) ? nullptr : &map_;
  }

 private:
  Backend& backend_;
  mutable Map map_;
  mutable ArrayPtr cells_;
  mutable bool is_lent_ = false;
};

const DeferredArray* as_deferred(const ArrayPtr& array) { return dynamic_cast<const DeferredArray*>(array.get()); }

bool reads_neighbours_of(const minivm::Graph& graph, std::size_t input) {
  const std::vector<Margin> margins = margins_of(graph);
  const minivm::Node node{.opcode = minivm::Opcode::input, .index = static_cast<std::int32_t>(input)};
  return margins[std::ranges::find(graph.nodes, node) - graph.nodes.begin()] != Margin{};
}

// `reader`, with the program of `part` in the place of that input.
Map joined(const Map& reader, std::size_t input, const Map& part) {
  Map whole{reader.shape, reader.precision};
  whole.boundary = part.program.stencils.empty() ? reader.boundary : part.boundary;
  minivm::Builder builder;
  const auto node_of = [&](const ArrayPtr& array) {
    const auto place = std::ranges::find(whole.inputs, array) - whole.inputs.begin();
    if (place == std::ssize(whole.inputs)) whole.inputs.push_back(array);
    return builder.input(static_cast<int>(place));
  };
  std::vector<minivm::NodeId> inner(part.inputs.size());
  std::ranges::transform(part.inputs, inner.begin(), node_of);
  std::vector<minivm::NodeId> outer(reader.inputs.size());
  for (std::size_t i = 0; i < outer.size(); ++i) {
    outer[i] = i == input ? builder.splice(part.program, inner) : node_of(reader.inputs[i]);
  }
  whole.program = builder.extract(builder.splice(reader.program, outer));
  return whole;
}

constexpr std::size_t kMostJoinedNodes = 200;

}  // namespace

ArrayPtr deferred_map(Backend& backend, Map map) {
  constexpr Index kFewestCells = 1 << 14;  // A smaller image is stored sooner than its program is joined.
  const bool gains = map.shape.cells() >= kFewestCells && map.program.nodes.size() <= kMostJoinedNodes &&
                     !has_wide_stencil(map.program);
  return gains ? std::make_shared<DeferredArray>(backend, std::move(map)) : backend.map(map);
}

ArrayPtr realised(const ArrayPtr& array) {
  const DeferredArray* deferred = as_deferred(array);
  return deferred != nullptr ? deferred->computed() : array;
}

Map with_inputs_realised(Map map) {
  for (std::size_t input = 0; input < map.inputs.size();) {
    const DeferredArray* deferred = as_deferred(map.inputs[input]);
    if (deferred == nullptr) {
      ++input;
      continue;
    }
    // One with fewer channels would be computed for each.
    const bool may_join = deferred->shape() == map.shape && map.program.nodes.size() <= kMostJoinedNodes &&
                          !has_wide_stencil(map.program) && !reads_neighbours_of(map.program, input);
    if (const Map* part = may_join ? deferred->lend_to(map) : nullptr) {
      map = joined(map, input, *part);
      input = 0;
    } else {
      map.inputs[input] = realised(map.inputs[input]);
    }
  }
  return map;
}

}  // namespace cnum
