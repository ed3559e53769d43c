#include "backends/cpu/interpreter.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/transfer.h"

namespace cnum::cpu {
namespace {

constexpr Index kSlotBytesInCache = Index{16} << 10;  // Half of a small first-level cache.
constexpr Index kMinBlockCells = 1024;                // Below this, the cost of starting a chain shows.
constexpr int kManySlots = 64;                        // Past this, memory counts for more than speed.

}  // namespace

Index band_height(const Routine& routine) {
  Index margin = 0;
  for (const Instruction& instruction : routine.instructions) {
    if (instruction.slot != kNone) margin = std::max<Index>(margin, instruction.margin.up + instruction.margin.down);
  }
  const Index reach = routine.margin.up + routine.margin.down;
  return round_up(std::max({Index{1}, 3 * margin, reach}), kGroupRows);
}

template <class Cell>
auto Interpreter<Cell>::layout_for(const Routine& routine, const Canvas& canvas, Index lanes) -> Layout {
  if (routine.slots == 0) return {};
  const Margin& margin = routine.margin;
  const Index cached_cells = kSlotBytesInCache / (routine.slots * Index{sizeof(Cell)});
  const Index cells = routine.slots > kManySlots ? kMinBlockCells / 4 : std::max(kMinBlockCells, cached_cells);

  const Index group = kGroupVectors * lanes;
  const Index wanted_height = std::max(band_height(routine), align_down(cells / canvas.width, kGroupRows));
  const Index height = std::min(wanted_height, canvas.height);
  const Index wanted_width = std::max(cells / height, Index{2} * (margin.left + margin.right));
  const Index width = round_up(std::min(wanted_width, canvas.width), group);

  const Index left = round_up(margin.left, lanes);
  const Index pitch = round_up(left + width + margin.right, group);
  return {height, width, pitch, (margin.up + height + margin.down) * pitch + group, margin.up * pitch + left};
}

template <class Cell>
Buffer Interpreter<Cell>::new_scratch() const {
  const Index constants = std::ranges::count(routine_.instructions, Action::constant, &Instruction::action);
  const Index slots = routine_.slots * layout_.slot_cells + kGroupRows * layout_.pitch;
  const Index cells = slots + (routine_.temporaries * kGroupRows + constants) * kernels_.group_width();
  return {cells * sizeof(Cell), {canvas_.height, canvas_.width}};
}

template <class Cell>
View<Cell> Interpreter<Cell>::slot(const Instruction& instruction) const {
  return {scratch_.cells<Cell>() + instruction.slot * layout_.slot_cells + layout_.corner, layout_.pitch};
}

template <class Cell>
Interpreter<Cell>::Interpreter(const Routine& routine, const Kernels<Cell>& kernels, const Canvas& canvas)
    : routine_(routine),
      kernels_(kernels),
      canvas_(canvas),
      layout_(layout_for(routine, canvas, kernels.lanes)),
      scratch_(new_scratch()),
      values_(routine.instructions.size()) {
  const Index width = kernels.group_width();
  Cell* const temporaries = scratch_.cells<Cell>() + routine.slots * layout_.slot_cells + kGroupRows * layout_.pitch;
  Cell* constant = temporaries + routine.temporaries * kGroupRows * width;
  for (Value id = 0; id < std::ssize(values_); ++id) {
    const Instruction& instruction = routine.instructions[id];
    if (instruction.slot != kNone) values_[id] = slot(instruction);
    if (instruction.temporary != kNone) values_[id] = {temporaries + instruction.temporary * kGroupRows * width, width};
    if (instruction.action == Action::constant) values_[id] = {std::exchange(constant, constant + width), 0};
    if (instruction.chain == kNone) continue;
    if (instruction.chain == std::ssize(loops_)) {
      Loop& loop = loops_.emplace_back();
      if (kernels.generates_code)
        loop.generated = jit::GeneratedChain<Cell>::make(routine, instruction.chain, kernels.lanes * sizeof(Cell));
      if (!loop.generated) loop.links.emplace(kernels, canvas.is_low());
    }
    if (loops_.back().links) loops_.back().links->append(routine, id, values_);
  }
}

template <class Cell>
void Interpreter<Cell>::run_loop(Loop& loop, const Rect& area, const Cell* upcoming) {
  if (loop.generated) {
    if (loop.generated->run(area, upcoming)) return;
    loop.links.emplace(kernels_, canvas_.is_low());
    for (const Value id : loop.generated->instructions()) loop.links->append(routine_, id, values_);
    loop.links->set_weights(loop.generated->parameters());
    loop.links->aim(values_);
    loop.generated.reset();
  }
  loop.links->run(area, upcoming);
}

template <class Cell>
void Interpreter<Cell>::set_parameters(Parameters parameters) {
  for (Value id = 0; id < std::ssize(values_); ++id) {
    const Instruction& instruction = routine_.instructions[id];
    if (instruction.action != Action::constant) continue;
    std::fill_n(values_[id].origin, kernels_.group_width(),
                static_cast<Cell>(number_of(instruction.number, parameters)));
  }
  for (Loop& loop : loops_)
    loop.generated ? loop.generated->set_parameters(parameters) : loop.links->set_weights(parameters);
}

template <class Cell>
void Interpreter<Cell>::aim(const Rect& frame, std::span<const View<Cell>> loads, std::span<const View<Cell>> outputs) {
  frame_ = frame;
  loads_.assign(loads.begin(), loads.end());
  outputs_.assign(outputs.begin(), outputs.end());
  if (routine_.slots > 0) return;
  for (Value id = 0; id < std::ssize(values_); ++id) locate(id, frame);
  for (Loop& loop : loops_) aim_loop(loop);
}

template <class Cell>
void Interpreter<Cell>::locate(Value id, const Rect& block) {
  const Instruction& instruction = routine_.instructions[id];
  if (instruction.action == Action::shift) {
    values_[id] = values_[instruction.operands[0]].moved(instruction.down, instruction.right);
  } else if (instruction.action == Action::load || instruction.output != kNone) {
    const View<Cell> given = instruction.output != kNone ? outputs_[instruction.output] : loads_[instruction.index];
    values_[id] = given.moved(block.top - frame_.top, block.left - frame_.left);
  }
}

template <class Cell>
void Interpreter<Cell>::run_in_blocks(const Rect& area, const Cell* upcoming) {
  for (Index top = area.top; top < area.bottom; top += layout_.block_height) {
    for (Index left = area.left; left < area.right; left += layout_.block_width) {
      const Rect block = Rect{0, layout_.block_height, 0, layout_.block_width}.moved(top, left).within(area);
      const Cell* to_fetch = upcoming != nullptr ? upcoming + (left - area.left) : nullptr;
      for (Value id = 0; id < std::ssize(values_); ++id) {
        const Instruction& instruction = routine_.instructions[id];
        locate(id, block);
        if (instruction.action == Action::bounded) values_[id] = bound(instruction, block);
        if (instruction.action == Action::row || instruction.action == Action::col) {
          values_[id] = coordinates(instruction, block);
        }
        if (!instruction.ends_chain) continue;
        aim_loop(loops_[instruction.chain]);
        run_loop(loops_[instruction.chain], extent(instruction, block), std::exchange(to_fetch, nullptr));
      }
    }
  }
}

template <class Cell>
Rect Interpreter<Cell>::extent(const Instruction& instruction, const Rect& block) const {
  Rect cells = Rect{0, block.height(), 0, block.width()}.grown(instruction.margin);
  cells.left = align_down(cells.left, kernels_.lanes);  // Keeps the stores aligned.
  return cells;
}

template <class Cell>
View<Cell> Interpreter<Cell>::coordinates(const Instruction& instruction, const Rect& block) const {
  const Rect cells = extent(instruction, block);
  const View<Cell> out = slot(instruction);
  if (instruction.action == Action::col) {
    for (Index col = cells.left; col < cells.right; ++col) out.origin[col] = static_cast<Cell>(block.left + col);
    return {out.origin, 0};
  }
  for (Index row = cells.top; row < cells.bottom; ++row) {
    std::fill_n(out.row(row) + cells.left, cells.width(), static_cast<Cell>(block.top + row));
  }
  return out;
}

template <class Cell>
View<Cell> Interpreter<Cell>::bound(const Instruction& instruction, const Rect& block) const {
  const View<Cell> operand = values_[instruction.operands[0]];
  const Rect wanted = block.grown(instruction.margin);
  const Rect inside = wanted.within(canvas_.area());
  if (inside == wanted) return operand;
  const View<Cell> from = operand.moved(inside.top - block.top, inside.left - block.left);
  const View<Cell> to = slot(instruction).moved(inside.top - block.top, inside.left - block.left);
  for (Index row = 0; row < inside.height(); ++row) std::copy_n(from.row(row), inside.width(), to.row(row));
  fill_halo(to, inside, wanted, canvas_);
  return slot(instruction);
}

template class Interpreter<float>;
template class Interpreter<double>;

}  // namespace cnum::cpu
