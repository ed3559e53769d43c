// An array's shape is fixed when it is made, and layers, pools and maps go by it. The other operations can make any
// shape, so each makes the one that its reader wishes for, and a Reshape is seldom a copy.
#include "vm/onnx/scheduler.h"

#include <algorithm>
#include <optional>

#include "backends/ir/minivm_builder.h"
#include "vm/onnx/fusion.h"

namespace cnum::onnx {
namespace {

using Slot = Plan::Slot;

bool same_sides(const Shape& a, const Shape& b) {
  return a.height == b.height && a.width == b.width && a.channels == b.channels;
}

class Scheduler {
 public:
  Scheduler(Lowered lowered, std::span<const Shape> inputs, Store& store)
      : lowered_(std::move(lowered)),
        store_(store),
        passes_(passes_of(lowered_)),
        wishes_(passes_.size()),
        members_(passes_.size()),
        slots_(passes_.size()) {
    for (const Shape& shape : inputs) new_slot(shape);
  }

  Plan plan(const Shape& result) {
    gather_wishes(result);
    for (int id = 0; id < std::ssize(passes_); ++id) {
      if (passes_[id] != kUnread) members_[passes_[id]].push_back(id);
      if (passes_[id] != id) continue;
      slots_[id] = std::visit([&](auto& operation) { return emit(id, operation); }, lowered_.tasks[id].operation);
    }
    plan_.result = slot_of(lowered_.result, result);
    if (shapes_[plan_.result] != result) plan_.result = copy(plan_.result, result);

    std::vector<bool> is_read_later(shapes_.size());
    is_read_later[plan_.result] = true;
    for (auto action = plan_.actions.rbegin(); action != plan_.actions.rend(); ++action) {
      for (const Slot slot : action->inputs) {
        if (!is_read_later[slot]) action->spent.push_back(slot);
        is_read_later[slot] = true;
      }
    }
    return std::move(plan_);
  }

 private:
  void gather_wishes(const Shape& result) {
    if (!lowered_.result.known) wishes_[lowered_.result.task] = result;
    for (int id = static_cast<int>(passes_.size()); id-- > 0;) {
      if (passes_[id] == kUnread) continue;
      const Task& task = lowered_.tasks[id];
      const bool slides =
          std::holds_alternative<Convolution>(task.operation) || std::holds_alternative<Pooling>(task.operation);
      const bool maps = std::holds_alternative<minivm::Opcode>(task.operation);
      for (const Tensor& input : task.inputs) {
        if (input.known) continue;
        if (slides) wishes_[input.task] = layout_of(input.dims);
        if (maps && cells_of(input.dims) == cells_of(task.dims)) wishes_[input.task] = wish_of(passes_[id]);
      }
    }
  }

  Shape wish_of(int id) const { return wishes_[id].value_or(layout_of(lowered_.tasks[id].dims)); }

  Slot new_slot(const Shape& shape) {
    check_limits(shape);
    shapes_.push_back(shape);
    plan_.constants.emplace_back();
    return shapes_.size() - 1;
  }

  Slot act(Plan::Operation operation, std::vector<Slot> inputs, const Shape& shape) {
    plan_.actions.push_back({std::move(operation), std::move(inputs), new_slot(shape)});
    return plan_.actions.back().output;
  }

  // In whatever shape it has; a constant gets that one.
  Slot slot_of(const Tensor& tensor, const Shape& shape) {
    if (!tensor.known) return slots_[tensor.task];
    const Slot slot = new_slot(shape);
    plan_.constants[slot] = store_.array(tensor, shape);
    return slot;
  }

  Slot move_cells(Slot from, Rearrangement::Piece piece, const Shape& shape) {
    return act(Rearrangement{shape, store_.precision(), {std::move(piece)}}, {from}, shape);
  }

  Slot copy(Slot from, const Shape& shape) {
    return move_cells(from, {nullptr, {shape.cells()}, {0, {1}}, {0, {1}}}, shape);
  }

  Slot slot_with_sides(const Tensor& tensor, const Shape& shape) {
    const Slot slot = slot_of(tensor, shape);
    return same_sides(shapes_[slot], shape) ? slot : copy(slot, shape);
  }

  // For a Map of that shape, which stands for a tensor of `dims`.
  Slot operand_slot(const Tensor& operand, const Dims& dims, const Shape& shape) {
    const Index cells = cells_of(operand.dims);
    if (cells == shape.cells()) return slot_with_sides(operand, shape);
    const auto first = std::ranges::find_if(operand.dims, [](Index side) { return side != 1; });
    const bool repeats_whole = std::equal(first, operand.dims.end(), dims.end() - (operand.dims.end() - first));
    if (repeats_whole && cells == shape.plane_cells()) return slot_with_sides(operand, {shape.height, shape.width});
    return move_cells(slot_of(operand, layout_of(operand.dims)),
                      simplified(dims, {0, broadcast_strides(operand.dims, dims)}, {0, strides_of(dims)}), shape);
  }

  // That of an operand, which then needs no copy.
  Shape map_shape(int id) const {
    const Shape wish = wish_of(id);
    for (const int member : members_[id]) {
      for (const Tensor& input : lowered_.tasks[member].inputs) {
        if (input.known || passes_[input.task] == id) continue;
        const Shape& shape = shapes_[slots_[input.task]];
        if (shape.cells() == wish.cells()) return same_sides(shape, wish) ? wish : shape;
      }
    }
    return wish;
  }

  Slot emit(int id, minivm::Opcode /*last_function*/) {
    const Shape shape = map_shape(id);
    minivm::Builder builder;
    std::vector<Slot> inputs;
    std::map<int, minivm::NodeId> nodes;  // Of the tasks that have a cell for each of the Map's.
    const auto node_for = [&](const Tensor& operand, const Dims& dims) {
      if (is_uniform(operand)) return builder.constant(operand.known->front());
      const bool is_whole_task = !operand.known && cells_of(operand.dims) == shape.cells();
      if (is_whole_task && nodes.contains(operand.task)) return nodes[operand.task];
      inputs.push_back(operand_slot(operand, dims, shape));
      const minivm::NodeId node = builder.input(static_cast<int>(inputs.size()) - 1);
      if (is_whole_task) nodes[operand.task] = node;
      return node;
    };
    for (const int member : members_[id]) {
      const Task& task = lowered_.tasks[member];
      std::array<minivm::NodeId, 3> operands{};
      for (std::size_t i = 0; i < task.inputs.size(); ++i) operands[i] = node_for(task.inputs[i], task.dims);
      nodes[member] = builder.apply(std::get<minivm::Opcode>(task.operation), operands[0], operands[1], operands[2]);
    }
    return act(Map{shape, store_.precision(), builder.extract(nodes[id])}, std::move(inputs), shape);
  }

  static Slot emit(int /*id*/, Feed feed) { return feed.input; }

  Slot emit(int id, Convolution& operation) {
    const Tensor& image = lowered_.tasks[id].inputs.front();
    const Shape layout = layout_of(image.dims);
    Slot input = slot_with_sides(image, layout);
    // The result inherits the count of images.
    if (const Index count = shapes_[input].filters; count != 0 && count != image.dims[0]) input = copy(input, layout);
    const Shape shape = operation.result_shape(shapes_[input]);
    return act(store_.layer(std::move(operation)), {input}, shape);
  }

  Slot emit(int id, Pooling& operation) {
    const Task& task = lowered_.tasks[id];
    operation.shape = layout_of(task.dims);
    return act(operation, {slot_with_sides(task.inputs[0], layout_of(task.inputs[0].dims))}, operation.shape);
  }

  template <class OfAnyShape>
  Slot emit(int id, OfAnyShape& operation) {
    std::vector<Slot> inputs;
    for (const Tensor& input : lowered_.tasks[id].inputs) inputs.push_back(slot_of(input, layout_of(input.dims)));
    operation.shape = wish_of(id);
    operation.precision = store_.precision();
    return act(std::move(operation), std::move(inputs), wish_of(id));
  }

  Lowered lowered_;
  Store& store_;
  // By task.
  std::vector<int> passes_;
  std::vector<std::optional<Shape>> wishes_;
  std::vector<std::vector<int>> members_;  // Of its pass.
  std::vector<Slot> slots_;

  std::vector<Shape> shapes_;  // By slot.
  Plan plan_;
};

}  // namespace

Plan schedule(Lowered lowered, std::span<const Shape> inputs, const Shape& result, Store& store) {
  return Scheduler(std::move(lowered), inputs, store).plan(result);
}

}  // namespace cnum::onnx
