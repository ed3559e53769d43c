#include "backends/sim/processor.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace cnum::sim {
namespace {

using minivm::Opcode;

constexpr int kGuardBits = 8;

// The primitives that make a cell function.
std::vector<Act> acts_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::add:
    case Opcode::subtract:
    case Opcode::round:
      return {Act::add};
    case Opcode::negate:
    case Opcode::abs:
      return {Act::negate_if};
    case Opcode::floor:
      return {Act::move};
    case Opcode::bipolar:
      return {Act::threshold};
    case Opcode::sign:
      return {Act::threshold, Act::test_zero, Act::write};
    case Opcode::multiply:
      return {Act::multiply};
    case Opcode::divide:
    case Opcode::modulo:
    case Opcode::sqrt:
      return {Act::divide};
    case Opcode::uniform:
      return {Act::multiply, Act::multiply, Act::multiply};
    case Opcode::normal:
      return {Act::multiply, Act::multiply, Act::multiply, Act::function};
    case Opcode::power:
      return {Act::function, Act::multiply, Act::function};
    case Opcode::min:
    case Opcode::max:
      return {Act::compare, Act::move};
    case Opcode::sat:
    case Opcode::clamp:
      return {Act::compare, Act::move, Act::compare, Act::move};
    case Opcode::select:
      return {Act::move, Act::move};
    case Opcode::logical_not:
    case Opcode::logical_and:
    case Opcode::logical_or:
      return {Act::logic};
    default:
      return {minivm::cell_function(opcode).gives_truth ? Act::compare : Act::function};
  }
}

}  // namespace

int bits_for(Index most) { return std::max(1, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(most)))); }

double unit_for(std::span<const double> weights, int bits) {
  double largest = 0;
  bool whole = true;
  for (const double weight : weights) {
    if (std::isfinite(weight)) largest = std::max(largest, std::abs(weight));
    whole = whole && weight == std::floor(weight);
  }
  if (largest == 0 || (whole && largest < 0x1p52)) return 1;
  return std::ldexp(1, std::max(std::ilogb(largest) + 1 - std::min(bits, 52), -1000));
}

Processor::Processor(const Machine& machine, const Layout& layout, bool executes)
    : account{.basis = Basis::extrapolated, .count_basis = Basis::extrapolated},
      machine_(&machine),
      layout_(layout),
      executes_(executes) {}

int Processor::word_bits() const {
  return layout_.word_bits > 0 ? layout_.word_bits : machine_->specification().word_bits;
}

int Processor::sum_bits() const { return word_bits() + (machine_->specification().floating_point ? 0 : kGuardBits); }

void Processor::repeat(Index count, const std::function<void(Index)>& body) {
  if (executes_) {
    for (Index i = 0; i < count; ++i) body(i);
  } else if (count > 0) {
    const double before = std::exchange(times_, times_ * static_cast<double>(count));
    body(0);
    times_ = before;
  }
}

void Processor::repeat_until(Index count, const std::function<bool()>& body) {
  if (!executes_) return repeat(count, [&](Index) { body(); });
  while (!body()) {
  }
}

Cells Processor::cheapest(Index count, const std::function<Cells(Processor&, Index)>& program) {
  Index best = 0;
  double least = HUGE_VAL;
  for (Index i = 0; i < count && count > 1; ++i) {
    Processor trial(*machine_, layout_, false);
    program(trial, i);
    if (trial.account.seconds() >= least) continue;
    least = trial.account.seconds();
    best = i;
  }
  return program(*this, best);
}

Block Processor::blank(int bits) const { return {room_for(grid_.pes()), bits}; }

Stack Processor::stack(Index size, int bits, Home home) {
  Stack result;
  result.blocks_ = std::make_shared<std::vector<Block>>(executes_ ? size : 1, blank(bits));
  result.size_ = size;
  if (home == Home::beside) return result;
  const Index claimed = (home == Home::local ? size : 1) * bits;
  *live_bits_ += claimed;
  account.bits_per_pe = std::max(account.bits_per_pe, *live_bits_);
  result.claim_ = {nullptr, [live = live_bits_, claimed](void*) { *live -= claimed; }};
  return result;
}

Stack Processor::place(Index size, int bits, const std::function<double(Index, Index, Index)>& word, Home home) {
  Stack result = stack(size, bits, home);
  for (Index i = 0; executes_ && i < size; ++i) {
    result[i] = each(bits, [&](Index pe) { return word(i, pe / grid_.cols, pe % grid_.cols); });
  }
  return result;
}

Stack Processor::place(Index size, int bits, const Placement& placement, const Cells& cells, double padding) {
  return place(size, bits, [&](Index block, Index row, Index col) {
    const Index cell = placement(block, row, col);
    return cell == kOutside ? padding : cells[cell];
  });
}

void Processor::collect(const Stack& stack, const Placement& placement, Cells& cells) const {
  for (Index i = 0; executes_ && i < stack.size(); ++i) {
    for (Index pe = 0; pe < grid_.pes(); ++pe) {
      const Index cell = placement(i, pe / grid_.cols, pe % grid_.cols);
      if (cell != kOutside) cells[cell] = stack[i].words[pe];
    }
  }
}

void Processor::page(const Stack& stack, Act act) {
  const std::optional<Index> room = machine_->specification().local_bits();
  if (room && *live_bits_ > *room) charge(act, {stack.bits()}, stack.size());
}

Block Processor::constant(double value, int bits) {
  return each(Act::write, {bits}, [&](Index) { return value; });
}

Block Processor::copy(const Block& block) {
  charge(Act::move, {block.bits});
  return block;
}

void Processor::put(Block& target, const Block& mask, const Block& source) {
  target = each(Act::move, {target.bits}, [&](Index pe) { return (mask.words[pe] > 0 ? source : target).words[pe]; });
}

void Processor::put(Block& target, const Block& mask, double value) {
  target = each(Act::write, {target.bits}, [&](Index pe) { return mask.words[pe] > 0 ? value : target.words[pe]; });
}

void Processor::add(Block& sum, const Block& term) {
  sum = each(Act::add, {sum.bits, term.bits}, [&](Index pe) { return sum.words[pe] + term.words[pe]; });
}

void Processor::add(Block& sum, const Block& mask, const Block& term) {
  sum = each(Act::masked_add, {sum.bits, term.bits},
             [&](Index pe) { return sum.words[pe] + (mask.words[pe] > 0 ? term.words[pe] : 0); });
}

void Processor::weigh(Block& sum, const Block& term, double weight, double unit) {
  const std::int64_t whole = std::isfinite(weight) ? std::llround(weight / unit) : 1;
  sum =
      each(Act::weigh, {sum.bits, term.bits, whole}, [&](Index pe) { return sum.words[pe] + weight * term.words[pe]; });
}

void Processor::fold(Reduction reduction, Block& total, const Block& term) {
  if (reduction == Reduction::sum) return add(total, term);
  charge(Act::compare, {total.bits});
  total = each(Act::move, {total.bits}, [&](Index pe) { return folded(reduction, total.words[pe], term.words[pe]); });
}

Block Processor::compute(Opcode opcode, const Block& a, const Block& b, const Block& c) {
  const bool selects = opcode == Opcode::select;
  const bool gives_truth = minivm::cell_function(opcode).gives_truth;
  const int widest = std::max({selects ? 1 : a.bits, b.bits, c.bits});
  const int bits = gives_truth || selects ? widest : std::max(widest, word_bits());
  const int narrowest = minivm::operand_count(opcode) == 2 ? std::min(a.bits, b.bits) : bits;
  charge(opcode, {bits, narrowest});
  return each(gives_truth ? 1 : bits, [&](Index pe) {
    return minivm::apply(opcode, a.words[pe], b.words.empty() ? 0 : b.words[pe], c.words.empty() ? 0 : c.words[pe]);
  });
}

Block Processor::hop(const Block& block, Index down, Index right, bool wraps) {
  const auto shortest = [&](Index by, Index side) {
    if (!wraps) return std::clamp(by, -side, side);
    by = resolve(Boundary::Kind::periodic, by, side);
    return 2 * by > side ? by - side : by;
  };
  down = shortest(down, grid_.rows);
  right = shortest(right, grid_.cols);
  if (down == 0 && right == 0) return block;
  if (std::abs(down) == grid_.rows || std::abs(right) == grid_.cols) return constant(0, block.bits);
  const Boundary::Kind edge = wraps ? Boundary::Kind::periodic : Boundary::Kind::fixed;
  return each(Act::hop, {.bits = block.bits, .down = down, .right = right, .wraps = wraps}, [&](Index pe) {
    const Index row = resolve(edge, pe / grid_.cols - down, grid_.rows);
    const Index col = resolve(edge, pe % grid_.cols - right, grid_.cols);
    return row == kOutside || col == kOutside ? 0 : block.words[row * grid_.cols + col];
  });
}

Block Processor::locate(const std::function<bool(Index, Index)>& holds) {
  charge(Act::locate, {bits_for(std::max(grid_.rows, grid_.cols) - 1)});
  return each(1, [&](Index pe) { return holds(pe / grid_.cols, pe % grid_.cols) ? 1 : 0; });
}

bool Processor::any(const Block& tags) {
  charge(Act::any, {});
  return std::ranges::any_of(tags.words, [](double tag) { return tag > 0; });
}

Block Processor::first(const Block& tags) {
  const Index winner = std::ranges::find_if(tags.words, [](double tag) { return tag > 0; }) - tags.words.begin();
  return each(Act::first, {}, [&](Index pe) { return pe == winner ? 1 : 0; });
}

double Processor::read(const Block& block, const Block& tag) {
  charge(Act::read, {block.bits});
  return executes_ ? block.words.at(std::ranges::find(tag.words, 1) - tag.words.begin()) : 0;
}

double Processor::extreme(Reduction reduction, const Block& block) {
  charge(Act::extreme, {block.bits});
  double result = neutral_of(reduction);
  for (const double word : block.words) result = folded(reduction, result, word);
  return result;
}

Block Processor::each(Act act, const Operands& operands, const std::function<double(Index)>& word) {
  charge(act, operands);
  return each(operands.bits, word);
}

Block Processor::each(int bits, const std::function<double(Index)>& word) const {
  Block block = blank(bits);
  for (Index pe = 0; pe < std::ssize(block.words); ++pe) block.words[pe] = word(pe);
  return block;
}

void Processor::charge(Opcode opcode, const Operands& operands, Index times) {
  for (const Act act : acts_of(opcode)) charge(act, operands, times);
}

void Processor::charge_often(Act act, Operands operands, double times) {
  operands.grid = grid_;
  if (operands.other_bits == 0 || operands.other_bits > operands.bits) operands.other_bits = operands.bits;
  const auto part = act >= Act::fetch ? &Account::memory
                    : act >= Act::hop ? &Account::communication
                                      : &Account::compute;
  if (part != &Account::compute && is_sequential()) return;
  const Specification& specification = machine_->specification();
  const auto index = static_cast<std::size_t>(act);
  if (const std::optional<Price>& price = specification.prices[index])
    return charge(part, specification.price(*price, operands) * times);
  leave_to_host(fmt::format("'{}'", kActNames[index]), operands, times);
}

void Processor::leave_to_host(std::string_view lack, Operands operands, double times) {
  operands.grid = grid_;
  const Specification& specification = machine_->specification();
  const double trip = specification.host_price + 2 * specification.price(specification.readout, operands);
  charge(&Account::host, trip * static_cast<double>(grid_.pes()) * times);
  account.warn(fmt::format("the array has no {}, so the cells go out to the host for it", lack));
}

void Processor::charge(double Account::*part, double price) {
  account.*part += times_ * price * machine_->specification().cycle.value_or(1);
}

}  // namespace cnum::sim
