#include "backends/sim/analogue/lowering.h"

#include <algorithm>

#include "backends/base/error.h"
#include "backends/sim/analogue/sharing.h"
#include "backends/sim/processor.h"

namespace cnum::sim::analogue {
namespace {

using minivm::Opcode;

// A node that is not computed yet, so that all its sums and factors make one stencil.
struct Linear {
  Weights weights;  // Of values.
  double constant = 0;

  static Linear of(ValueId value) { return {{{{value, {}}, 1}}}; }
  bool is_plain() const { return weights.size() == 1 && constant == 0 && weights == of(value()).weights; }
  ValueId value() const { return weights.begin()->first.first; }

  void add(const Linear& other, double factor, Shift by = {}) {
    for (const auto& [tap, weight] : other.weights) weights[{tap.first, tap.second + by}] += factor * weight;
    if (other.constant != 0) constant += factor * other.constant;
  }
};

class Lowering {
 public:
  // Each stencil may have `spare` registers besides its inputs.
  Lowering(const minivm::Program& program, const Target& target, int spare)
      : program_(program), target_(target), spare_(spare), nodes_(program.nodes.size()) {}

  Lowered lower() {
    constexpr std::size_t kMostOpenTerms = 256;
    std::vector<int> uses(nodes_.size());
    for (const minivm::Node& node : program_.nodes) {
      for (int i = 0; i < operand_count(node.opcode); ++i) ++uses[node.operands[i]];
    }
    for (const minivm::NodeId result : program_.results) ++uses[result];
    for (std::size_t id = 0; id < nodes_.size(); ++id) {
      const minivm::Node& node = program_.nodes[id];
      nodes_[id] = linear_of(node);
      if (nodes_[id].weights.size() > (uses[id] > 1 ? 1 : kMostOpenTerms)) computed(nodes_[id]);
      for (int i = 0; i < operand_count(node.opcode); ++i) {
        if (--uses[node.operands[i]] == 0) nodes_[node.operands[i]] = {};
      }
    }
    std::vector<ValueId> results;
    for (const minivm::NodeId result : program_.results) {
      const ValueId value = computed(nodes_[result]);
      const Macro::Kind kind = builder_[value].kind;
      results.push_back(kind == Macro::Kind::number  ? in_register(value)
                        : kind == Macro::Kind::input ? builder_.add({.operands = {value}})
                                                     : value);
    }
    Lowered lowered{builder_.finish(results), {}, rounding_};
    lowered.registers = registers_of(lowered.program, target_.spent);
    lowered.registers.analogue += target_.others;
    return lowered;
  }

 private:
  Linear linear_of(const minivm::Node& node) {
    if (node.opcode == Opcode::parameter) return {{}, round_to(target_.precision, program_.parameters[node.index])};
    if (node.opcode == Opcode::input)
      return Linear::of(builder_.add({.kind = Macro::Kind::input, .index = node.index}));
    if (node.opcode == Opcode::row || node.opcode == Opcode::col)
      return Linear::of(builder_.add({.kind = Macro::Kind::pattern, .opcode = node.opcode}));
    Linear& first = nodes_[node.operands[0]];
    if (node.opcode == Opcode::bounded)
      return Linear::of(builder_.add({Macro::Kind::bounded, {in_register(computed(first))}}));
    if (node.opcode != Opcode::stencil) return function(node);
    const Taps taps = taps_of(program_.stencils[node.index], program_.parameters);
    if (taps.size() > 1 && first.weights.size() > 1) computed(first);
    Linear sum;
    for (const auto& [down, right, weight] : taps) sum.add(first, weight, {down, right});
    return sum;
  }

  Linear function(const minivm::Node& node) {
    std::vector<Linear*> operands;
    std::array<double, 3> numbers{};
    bool are_numbers = true;
    bool are_patterns = node.opcode != Opcode::uniform && node.opcode != Opcode::normal;
    for (int i = 0; i < operand_count(node.opcode); ++i) {
      const Linear& operand = *operands.emplace_back(&nodes_[node.operands[i]]);
      numbers[i] = operand.constant;
      if (operand.weights.empty()) continue;
      are_numbers = false;
      are_patterns &= operand.is_plain() && builder_[operand.value()].kind == Macro::Kind::pattern;
    }
    if (are_numbers)
      return {{}, round_to(target_.precision, minivm::apply(node.opcode, numbers[0], numbers[1], numbers[2]))};
    if (!are_patterns) {
      if (std::optional<Linear> sum = as_sum(node.opcode, *operands.front(), *operands.back())) return *sum;
    }
    Macro macro{.kind = are_patterns ? Macro::Kind::pattern : Macro::Kind::function, .opcode = node.opcode};
    for (Linear* operand : operands) macro.operands.push_back(computed(*operand));
    if (node.opcode == Opcode::multiply && !are_patterns) {
      if (builder_[macro.operands[1]].gives_truth()) std::swap(macro.operands[0], macro.operands[1]);
      if (builder_[macro.operands[0]].gives_truth()) return Linear::of(chosen(macro.operands[0], macro.operands[1]));
    }
    return Linear::of(builder_.add(macro));
  }

  static std::optional<Linear> as_sum(Opcode opcode, const Linear& a, const Linear& b) {
    Linear sum;
    if (opcode == Opcode::add || opcode == Opcode::subtract) {
      sum = a;
      sum.add(b, opcode == Opcode::add ? 1 : -1);
    } else if (opcode == Opcode::negate) {
      sum.add(a, -1);
    } else if (opcode == Opcode::multiply && a.weights.empty()) {
      sum.add(b, a.constant);
    } else if ((opcode == Opcode::multiply || opcode == Opcode::divide) && b.weights.empty()) {
      sum.add(a, opcode == Opcode::multiply ? b.constant : 1 / b.constant);
    } else {
      return std::nullopt;
    }
    return sum;
  }

  ValueId chosen(ValueId truth, ValueId value) {
    return builder_.add({.kind = Macro::Kind::function, .operands = {truth, value, zero_}, .opcode = Opcode::select});
  }

  ValueId in_register(ValueId value) {
    if (builder_[value].gives_truth()) return chosen(value, one_);
    const Macro::Kind kind = builder_[value].kind;
    return kind == Macro::Kind::number || kind == Macro::Kind::pattern ? builder_.add({Macro::Kind::write, {value}})
                                                                       : value;
  }

  void round(Weights& weights) {
    constexpr int kMostDyadicBits = 20;
    std::vector<double> all;
    for (const auto& [tap, weight] : weights) all.push_back(weight);
    const double fine = unit_for(all, kMostDyadicBits);
    const bool is_dyadic = std::ranges::all_of(all, [&](double weight) { return std::fmod(weight, fine) == 0; });
    const double unit = is_dyadic && target_.keeps_dyadic ? fine : unit_for(all, target_.weight_bits);
    for (auto& [tap, weight] : weights) {
      const Rounding rounding{weight, unit * std::round(weight / unit) + 0.0};  // Never -0.
      if (rounding.share() > rounding_.share()) rounding_ = rounding;
      weight = rounding.held;
    }
    std::erase_if(weights, [](const auto& entry) { return entry.second == 0; });
  }

  ValueId computed(Linear& linear) {
    if (linear.is_plain()) return linear.value();
    for (const auto& [tap, weight] : linear.weights) {
      if (!std::isfinite(weight)) throw Error("an analogue machine cannot weigh by a number that is infinite or NaN");
    }
    round(linear.weights);
    if (linear.weights.empty()) return builder_.number(linear.constant);
    std::vector<ValueId> inputs;
    Weights weights;
    for (const auto& [tap, weight] : linear.weights) {
      const ValueId input = in_register(tap.first);
      if (inputs.empty() || inputs.back() != input) inputs.push_back(input);
      weights[{static_cast<int>(inputs.size()) - 1, tap.second}] = weight;
    }
    if (linear.constant != 0) {
      weights[{static_cast<int>(inputs.size()), {}}] = 1;
      inputs.push_back(in_register(builder_.number(linear.constant)));
    }
    const int registers = static_cast<int>(inputs.size()) + spare_;
    linear = Linear::of(builder_.splice(program_for(weights, target_.analogue, registers), inputs));
    return linear.value();
  }

  const minivm::Program& program_;
  const Target& target_;
  int spare_;
  std::vector<Linear> nodes_;
  ProgramBuilder builder_;
  ValueId zero_ = builder_.number(0);
  ValueId one_ = builder_.number(1);
  Rounding rounding_;
};

}  // namespace

Lowered lower(const minivm::Program& program, const Target& target) {
  constexpr int kMostSpare = 12;
  const int most = std::min(target.analogue.registers - 1, kMostSpare);
  Lowered best = Lowering(program, target, most).lower();
  for (int spare = most - 1; spare > 1 && best.registers.analogue > target.analogue.registers; --spare) {
    Lowered leaner = Lowering(program, target, spare).lower();
    if (leaner.registers.analogue < best.registers.analogue) best = std::move(leaner);
  }
  return best;
}

}  // namespace cnum::sim::analogue
