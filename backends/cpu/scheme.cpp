#include "backends/cpu/scheme.h"

#include <numeric>
#include <utility>

namespace cnum::cpu {
namespace {

// A set of planes, one for each layer, is named by the first.
class SchemeWriter {
 public:
  explicit SchemeWriter(const Network& network) : network_(network), h_(network.stepping().step) {
    add_planes(static_cast<int>(network.fields().size()));
  }

  Scheme write() {
    if (network_.is_folded()) {
      write_folded();
    } else if (network_.stepping().method == Method::heun) {
      write_heun();
    } else if (network_.stepping().method == Method::rk4) {
      write_rk4();
    } else {
      write_single_stage();
    }
    for (const Stage& stage : scheme_.stages) scheme_.reach = enclosing(scheme_.reach, stage.routine.reach());
    return std::move(scheme_);
  }

 private:
  static constexpr int kStates = 0;

  // to = from + time * rate; or under Method::discrete, what the program gives.
  struct Move {
    int to;
    int from;
    double time;
    bool has_halo = true;
  };

  int add_planes(int count) {
    const int first = scheme_.planes();
    scheme_.partners.resize(first + count);
    std::iota(scheme_.partners.begin() + first, scheme_.partners.end(), first);
    return first;
  }

  int add_set() { return add_planes(network_.layers()); }

  int add_partners(int set) {
    const int other = add_set();
    for (int layer = 0; layer < network_.layers(); ++layer) {
      std::swap(scheme_.partners[set + layer], scheme_.partners[other + layer]);
    }
    return other;
  }

  // Takes the rates at the states in set `at`, and makes the moves with them.
  void add_stage(int at, std::initializer_list<Move> moves) {
    RoutineBuilder builder(network_.canvas());
    std::vector<Value> fields = builder.inputs(network_.fields().size());
    for (int layer = 0; layer < network_.layers(); ++layer) fields[layer] = builder.input(at + layer);
    const std::vector<Value> rates = network_.rates(builder, fields);
    const bool discrete = network_.stepping().method == Method::discrete;
    std::vector<Stage::Output> outputs;
    for (int layer = 0; layer < network_.layers(); ++layer) {
      const Value rate = network_.masked(builder, rates[layer], discrete ? fields[layer] : builder.constant(0));
      for (const Move& move : moves) {
        const Value from = builder.input(move.from + layer);
        builder.output(discrete ? rate : builder.sum_onto(from, {RoutineBuilder::times(move.time, rate)}));
        outputs.push_back({move.to + layer, move.has_halo});
      }
    }
    scheme_.stages.push_back({builder.finish(), std::move(outputs)});
  }

  void write_folded() {
    if (network_.saturates_on_reading()) {
      return scheme_.stages.push_back({network_.folded_step({}), {{add_partners(kStates), true}}});
    }
    // y is kept beside x, so that it is computed once a step and not once for each neighbour that reads it.
    const int y = add_set();
    const int next_y = add_partners(y);
    scheme_.prologue = {network_.output(), {{y, true}}};
    scheme_.stages.push_back({network_.folded_step(y), {{Network::kState, false}, {next_y, true}}});
  }

  void write_single_stage() { add_stage(kStates, {{add_partners(kStates), kStates, h_}}); }

  void write_heun() {
    const int guess = add_set();
    const int total = add_set();
    add_stage(kStates, {{guess, kStates, h_}, {total, kStates, h_ / 2, false}});
    add_stage(guess, {{kStates, total, h_ / 2}});
  }

  void write_rk4() {
    const int guess = add_set();
    const int other_guess = add_set();
    const int total = add_set();
    add_stage(kStates, {{guess, kStates, h_ / 2}, {total, kStates, h_ / 6, false}});
    add_stage(guess, {{other_guess, kStates, h_ / 2}, {total, total, h_ / 3, false}});
    add_stage(other_guess, {{guess, kStates, h_}, {total, total, h_ / 3, false}});
    add_stage(guess, {{kStates, total, h_ / 6}});
  }

  const Network& network_;
  double h_;
  Scheme scheme_;
};

}  // namespace

Scheme scheme_of(const Network& network) { return SchemeWriter(network).write(); }

}  // namespace cnum::cpu
