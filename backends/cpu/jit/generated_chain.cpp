#include "backends/cpu/jit/generated_chain.h"

#include <bit>

#include "backends/cpu/jit/vector_maths.h"

namespace cnum::cpu::jit {

template <class Cell>
auto GeneratedChain<Cell>::make(const Routine& routine, std::int32_t chain, Index vector_bytes)
    -> std::unique_ptr<GeneratedChain> {
  constexpr Index kMostOperations = 5000;  // Past this, writing the code takes longer than it is likely to save.
  if (routine.operations > kMostOperations) return nullptr;
  auto made =
      std::make_unique<GeneratedChain>(ChainSource{routine, {}, {static_cast<int>(vector_bytes), sizeof(Cell)}});
  for (Value id = 0; id < std::ssize(routine.instructions); ++id) {
    const Instruction& instruction = routine.instructions[id];
    if (instruction.chain != chain) continue;
    made->source_.instructions.push_back(id);
    if (instruction.action != Action::function ||
        minivm::kCellFunctions[instruction.index].opcode != minivm::Opcode::power)
      continue;
    const Instruction& exponent = routine.instructions[instruction.operands[1]];
    if (exponent.action == Action::constant) made->exponents_.push_back(exponent.number);
  }
  return made;
}

template <class Cell>
void GeneratedChain<Cell>::set_parameters(Parameters parameters) {
  parameters_.assign(parameters.begin(), parameters.end());
  std::vector<std::pair<ParameterId, double>> simple;
  for (const ParameterId id : exponents_) {
    const auto exponent = static_cast<Cell>(number_of(id, parameters));
    if (is_simple_exponent(exponent)) simple.emplace_back(id, exponent);
  }
  if (simple != source_.exponents) {
    source_.exponents = std::move(simple);
    tall_ = {};
    single_row_ = {};
  }
  fill_numbers();
}

template <class Cell>
void GeneratedChain<Cell>::fill_numbers() {
  using Bits = std::conditional_t<sizeof(Cell) == 4, std::int32_t, std::int64_t>;
  numbers_.resize(source_.numbers.size());
  std::ranges::transform(source_.numbers, numbers_.begin(), [&](const Number& number) {
    return number.is_parameter ? static_cast<Cell>(parameters_[number.value])
                               : std::bit_cast<Cell>(static_cast<Bits>(number.value));
  });
}

// The distances between rows are built into the code.
template <class Cell>
bool GeneratedChain<Cell>::prepare(Loop& loop, int most_rows) {
  constexpr std::size_t kMostLayouts = 16;
  if (loop.entry != nullptr) return true;
  if (!loop.code) {
    loop.code = lower(source_, most_rows);
    fill_numbers();
  }
  ends_.resize(source_.views.size());
  pitches_.clear();
  for (const Value view : source_.views) pitches_.push_back(values_[view].pitch * Index{sizeof(Cell)});
  auto known = std::ranges::find(
      loop.by_pitches, pitches_, [](const auto& made) -> const auto& { return made.first; });
  if (known == loop.by_pitches.end()) {
    const Margin reach = source_.routine.margin;
    const Index rows = loop.code->rows + std::max(reach.up, reach.down);
    if (std::ranges::max(pitches_) * rows >= (std::int64_t{1} << 30)) return false;
    if (loop.by_pitches.size() == kMostLayouts) loop.by_pitches.clear();
    known = loop.by_pitches.insert(loop.by_pitches.end(), {pitches_, MachineCode::make(*loop.code, pitches_)});
  }
  if (known->second) loop.entry = known->second->entry();
  return loop.entry != nullptr;
}

template <class Cell>
void GeneratedChain<Cell>::run_rows(const Loop& loop, const Rect& area, const Cell* upcoming) {
  const Index round_cells = Index{loop.code->vectors} * source_.target.lanes();
  const Index width = (area.width() + round_cells - 1) & -round_cells;
  for (std::size_t view = 0; view < ends_.size(); ++view)
    ends_[view] = reinterpret_cast<std::byte*>(values_[source_.views[view]].row(area.top) + area.left + width);
  loop.entry(numbers_.data(), ends_.data(), width * Index{sizeof(Cell)},
             area.height() >> std::countr_zero(static_cast<unsigned>(loop.code->rows)),
             upcoming != nullptr ? reinterpret_cast<const std::byte*>(upcoming + width) : ends_.front());
}

template <class Cell>
bool GeneratedChain<Cell>::run(const Rect& area, const Cell* upcoming) {
  if (!std::exchange(is_aimed_, true)) tall_.entry = single_row_.entry = nullptr;
  if (area.height() >= kGroupRows && !prepare(tall_, kGroupRows)) return false;
  const Index middle = area.top + (area.height() >= kGroupRows ? align_down(area.height(), tall_.code->rows) : 0);
  if (middle < area.bottom && !prepare(single_row_, 1)) return false;
  if (middle > area.top) run_rows(tall_, {area.top, middle, area.left, area.right}, upcoming);
  if (middle < area.bottom) run_rows(single_row_, {middle, area.bottom, area.left, area.right}, upcoming);
  return true;
}

template class GeneratedChain<float>;
template class GeneratedChain<double>;

}  // namespace cnum::cpu::jit
