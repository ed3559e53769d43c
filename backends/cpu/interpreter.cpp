#include "backends/cpu/interpreter.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/transfer.h"

namespace cnum::cpu {
namespace {

constexpr Index kSlotBytesInCache = Index{16} << 10;  // Half of a small first-level cache.
constexpr Index kMinBlockCells = 1024;                // Below this, the cost of starting an instruction shows.
constexpr int kManySlots = 64;                        // Past this, memory counts for more than speed.

template <class Cell>
void copy_rows(View<Cell> from, View<Cell> to, Index height, Index width) {
  for (Index row = 0; row < height; ++row) std::copy_n(from.row(row), width, to.row(row));
}

}  // namespace

template <class Cell>
auto Interpreter<Cell>::layout_for(const Routine& routine, const Canvas& canvas, Index lanes) -> Layout {
  if (routine.slots == 0) return {kMaxSide, kMaxSide, 0, 0, 0};
  const Margin& margin = routine.margin;
  const bool crowded = routine.slots > kManySlots;
  const Index cached_cells = kSlotBytesInCache / (routine.slots * Index{sizeof(Cell)});
  const Index cells = crowded ? kMinBlockCells / 4 : std::max(kMinBlockCells, cached_cells);

  const Index wanted_height = std::max(band_height(routine), align_down(cells / canvas.width, kSumRows));
  const Index height = std::min(wanted_height, canvas.height);
  const Index wanted_width = std::max(cells / height, Index{2} * (margin.left + margin.right));
  const Index width = round_up(std::min(wanted_width, canvas.width), lanes);

  const Index left = round_up(margin.left, lanes);
  const Index packed_pitch = left + round_up(width + margin.right, lanes);
  const Index pitch = !crowded && height >= kSumRows && packed_pitch <= kFastPitch ? kFastPitch : packed_pitch;
  return {height, width, pitch, (margin.up + height + margin.down) * pitch, margin.up * pitch + left};
}

template <class Cell>
Interpreter<Cell>::Interpreter(const Routine& routine, const Kernels<Cell>& kernels, const Canvas& canvas)
    : routine_(routine),
      kernels_(kernels),
      canvas_(canvas),
      layout_(layout_for(routine, canvas, kernels.lanes)),
      slots_(routine.slots * layout_.slot_cells * sizeof(Cell), {canvas.height, canvas.width}),
      values_(routine.instructions.size()) {
  for (const std::vector<TapColumn>& columns : routine.sums) {
    auto& sum = sums_.emplace_back(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      sum[i].taps = columns[i].taps;
      std::ranges::copy(columns[i].weights, sum[i].weights.begin());
    }
  }
}

template <class Cell>
void Interpreter<Cell>::run(const Rect& area, std::span<const View<Cell>> loads, std::span<const View<Cell>> outputs,
                            const Cell* upcoming) {
  for (Index down = 0; down < area.height(); down += layout_.block_height) {
    for (Index right = 0; right < area.width(); right += layout_.block_width) {
      const Rect whole_block{0, layout_.block_height, 0, layout_.block_width};
      const Rect block = whole_block.moved(area.top + down, area.left + right).within(area);
      const auto output = [&](int index) { return index == kNone ? View<Cell>{} : outputs[index].moved(down, right); };
      upcoming_ = upcoming != nullptr ? upcoming + right : nullptr;
      View<Cell>* value = values_.data();
      for (const Instruction& instruction : routine_.instructions) {
        if (instruction.action == Action::load) {
          *value++ = loads[instruction.index].moved(down, right);
          continue;
        }
        const View<Cell> out =
            instruction.slot == kNone
                ? output(instruction.output)
                : View<Cell>{slots_.cells<Cell>() + instruction.slot * layout_.slot_cells + layout_.corner,
                             layout_.pitch};
        *value++ = execute(instruction, block, out, output(instruction.saturated_output));
      }
    }
  }
}

template <class Cell>
View<Cell> Interpreter<Cell>::execute(const Instruction& instruction, const Rect& block, View<Cell> out,
                                      View<Cell> saturated) {
  // Starting a whole number of vectors to the left keeps the stores aligned.
  const Margin& margin = instruction.margin;
  const Index up = -margin.up;
  const Index left = align_down(-margin.left, kernels_.lanes);
  const Index height = block.height() + margin.down - up;
  const Index width = block.width() + margin.right - left;
  const auto start = [&](View<Cell> view) { return view.origin == nullptr ? view : view.moved(up, left); };
  const auto operand = [&](int i) {
    return instruction.operands[i] == kNone ? View<Cell>{} : start(values_[instruction.operands[i]]);
  };

  switch (instruction.action) {
    case Action::load:
      break;
    case Action::shift:
      return values_[instruction.operands[0]].moved(instruction.down, instruction.right);
    case Action::bounded:
      return bound(instruction, block, out);
    case Action::constant:
      out.pitch = 0;
      kernels_.sum({.offset = static_cast<Cell>(instruction.number), .out = start(out)}, 1, width);
      break;
    case Action::row:
      for (Index row = 0; row < height; ++row) {
        kernels_.sum({.offset = static_cast<Cell>(block.top + up + row), .out = start(out).moved(row, 0)}, 1, width);
      }
      break;
    case Action::col:
      out.pitch = 0;
      for (Index col = left; col < left + width; ++col) out.origin[col] = static_cast<Cell>(block.left + col);
      break;
    case Action::sum: {
      auto* column = sums_[instruction.index].data();
      for (const TapColumn& taps : routine_.sums[instruction.index]) {
        column++->top = values_[taps.value].moved(up + taps.down, left + taps.right);
      }
      const auto offset = static_cast<Cell>(instruction.number);
      kernels_.sum(
          {operand(0), offset, sums_[instruction.index], start(out), saturated, std::exchange(upcoming_, nullptr)},
          height, width);
      break;
    }
    case Action::function:
      kernels_.cell_functions[instruction.index]({operand(0), operand(1), operand(2)}, start(out), height, width);
      break;
    case Action::copy:
      copy_rows(operand(0), out, height, width);
      break;
  }
  return out;
}

template <class Cell>
View<Cell> Interpreter<Cell>::bound(const Instruction& instruction, const Rect& block, View<Cell> out) const {
  const View<Cell> operand = values_[instruction.operands[0]];
  const Rect wanted = block.grown(instruction.margin);
  const Rect inside = wanted.within(canvas_.area());
  if (inside == wanted) return operand;
  const Index down = inside.top - block.top;
  const Index right = inside.left - block.left;
  copy_rows(operand.moved(down, right), out.moved(down, right), inside.height(), inside.width());
  fill_rim(out.moved(down, right), inside, wanted, canvas_);
  return out;
}

template class Interpreter<float>;
template class Interpreter<double>;

}  // namespace cnum::cpu
