#include "backends/sim/programs/expressions.h"

#include <algorithm>

#include "backends/sim/programs/formula.h"
#include "backends/sim/programs/lines.h"

namespace cnum::sim {
namespace {

using minivm::Opcode;

// Calls `use` with each pass's number and result.
void evaluate_passes(Processor& pe, const Map& map,
                     const std::function<void(const Formula&, Index, const Stack&)>& use) {
  const Formula formula(pe, map.program, map.shape, map.precision, map.boundary);
  pe.repeat(formula.passes(), [&](Index pass) {
    std::vector<Stack> inputs;
    for (const ArrayPtr& input : map.inputs) inputs.push_back(formula.place(pass, pe.cells_of(input)));
    use(formula, pass, formula.evaluate(inputs).front());
    for (const Stack& input : inputs) pe.page(input, Act::fetch);
  });
}

void fill_padding(Processor& pe, const Tiles& tiles, Index block, Block& words, double value) {
  if (!tiles.is_ragged()) return;
  pe.put(words, pe.locate([&](Index row, Index col) { return tiles.cell(block, row, col) == kOutside; }), value);
}

// The part of a network that is in the array at one time.
class NetworkPass {
 public:
  NetworkPass(Processor& pe, const Dynamics& network, const Formula& formula, const std::vector<Cells>& cells,
              Index pass)
      : pe_(pe), stepping_(network.stepping), formula_(formula), layers_(network.rates.results.size()) {
    for (const Cells& input : cells) inputs_.push_back(formula.place(pass, input));
    if (stepping_.mask) mask_ = formula.place(pass, pe.cells_of(stepping_.mask));
  }

  const Stack& layer(std::size_t index) const { return inputs_[index]; }

  void step() {
    const double h = stepping_.step;
    const Stacks first = rates(inputs_);
    if (stepping_.method == Method::heun) {
      move_by({{h / 2, first}, {h / 2, rates(moved({{h, first}}))}});
    } else if (stepping_.method == Method::rk4) {
      const Stacks second = rates(moved({{h / 2, first}}));
      const Stacks third = rates(moved({{h / 2, second}}));
      move_by({{h / 6, first}, {h / 3, second}, {h / 3, third}, {h / 6, rates(moved({{h, third}}))}});
    } else if (stepping_.method == Method::euler) {
      move_by({{h, first}});
    } else {
      for (std::size_t i = 0; i < layers_; ++i) assign(i, first[i]);
    }
  }

  bool is_settled(double tolerance) {
    const Stacks all = rates(inputs_);
    const bool discrete = stepping_.method == Method::discrete;
    const Block limit = pe_.constant(discrete ? tolerance * stepping_.step : tolerance, pe_.word_bits());
    Block moves = pe_.constant(0, 1);
    for (std::size_t i = 0; i < layers_; ++i) {
      pe_.repeat(blocks(), [&](Index block) {
        Block rate = discrete ? pe_.compute(Opcode::subtract, all[i][block], inputs_[i][block]) : all[i][block];
        fill_padding(pe_, formula_.tiles(), block, rate, 0);
        moves = pe_.compute(Opcode::logical_or, moves,
                            pe_.compute(Opcode::greater_equal, pe_.compute(Opcode::abs, rate), limit));
      });
    }
    return !pe_.any(moves);
  }

 private:
  using Stacks = std::vector<Stack>;
  using Terms = std::initializer_list<std::pair<double, Stacks>>;

  Index blocks() const { return formula_.tiles().blocks(); }

  // They are kept until all cells have theirs, as neighbours read the old state.
  Stacks rates(const Stacks& state) {
    Stacks all = formula_.evaluate(state);
    for (std::size_t i = 0; i < layers_; ++i) {
      all[i] = for_blocks(pe_, blocks(), pe_.word_bits(), Home::local, [&](Index block) {
        if (!mask_) return all[i][block];
        const bool discrete = stepping_.method == Method::discrete;
        return pe_.compute(Opcode::select, (*mask_)[block], all[i][block], discrete ? state[i][block] : pe_.blank(1));
      });
    }
    for (const Stack& input : state) pe_.page(input, Act::fetch);
    for (const Stack& rate : all) pe_.page(rate, Act::stow);
    return all;
  }

  Stack sum_of(std::size_t layer, Terms terms, Home home) {
    return for_blocks(pe_, blocks(), pe_.word_bits(), home, [&](Index block) {
      Block sum = pe_.copy({inputs_[layer][block].words, pe_.sum_bits()});
      for (const auto& [weight, rate] : terms)
        pe_.weigh(sum, rate[layer][block], weight, unit_for({&weight, 1}, pe_.word_bits()));
      return sum;
    });
  }

  Stacks moved(Terms terms) {
    Stacks state = inputs_;
    for (std::size_t i = 0; i < layers_; ++i) state[i] = sum_of(i, terms, Home::local);
    return state;
  }

  void move_by(Terms terms) {
    for (std::size_t i = 0; i < layers_; ++i) assign(i, sum_of(i, terms, Home::beside));
  }

  void assign(std::size_t layer, const Stack& next) {
    pe_.repeat(blocks(), [&](Index block) { inputs_[layer][block] = pe_.copy(next[block]); });
  }

  Processor& pe_;
  const Stepping& stepping_;
  const Formula& formula_;
  std::size_t layers_;
  Stacks inputs_;
  std::optional<Stack> mask_;
};

void for_network_passes(Processor& pe, const Dynamics& network, std::vector<Cells>& inputs,
                        const std::function<void(NetworkPass&)>& work) {
  const Stepping& stepping = network.stepping;
  const Formula formula(pe, network.rates, stepping.shape, stepping.precision, stepping.boundary);
  pe.repeat(formula.passes(), [&](Index pass) {
    NetworkPass part(pe, network, formula, inputs, pass);
    work(part);
    for (std::size_t i = 0; i < network.rates.results.size(); ++i)
      pe.collect(part.layer(i), formula.placement(pass), inputs[i]);
  });
}

}  // namespace

Cells run(Processor& pe, const Map& operation) {
  Cells cells = pe.room_for(operation.shape.cells());
  evaluate_passes(pe, operation, [&](const Formula& formula, Index pass, const Stack& value) {
    const Stack result =
        for_blocks(pe, value.size(), value.bits(), Home::local, [&](Index i) { return pe.copy(value[i]); });
    pe.page(result, Act::stow);
    pe.collect(result, formula.placement(pass), cells);
    pe.result_bits = result.bits();
  });
  return cells;
}

double reduce(Processor& pe, const Map& operation, Reduction reduction) {
  double result = neutral_of(reduction);
  evaluate_passes(pe, operation, [&](const Formula& formula, Index, const Stack& value) {
    const int bits = value.bits() + (reduction == Reduction::sum ? bits_for(formula.tiles().cells) : 0);
    Block own = pe.constant(neutral_of(reduction), bits);
    pe.repeat(value.size(), [&](Index block) {
      Block term = value[block];
      fill_padding(pe, formula.tiles(), block, term, neutral_of(reduction));
      pe.fold(reduction, own, term);
    });
    result = folded(reduction, result, total(pe, own, reduction));
  });
  return result;
}

void advance(Processor& pe, const Dynamics& network, std::vector<Cells>& inputs, Index steps) {
  for_network_passes(pe, network, inputs, [&](NetworkPass& part) { pe.repeat(steps, [&](Index) { part.step(); }); });
}

bool settled(Processor& pe, const Dynamics& network, std::vector<Cells>& inputs, double tolerance) {
  bool all = true;
  for_network_passes(pe, network, inputs, [&](NetworkPass& part) { all &= part.is_settled(tolerance); });
  return all;
}

}  // namespace cnum::sim
