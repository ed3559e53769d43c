#include "backends/interface/gene_lowering.h"

#include <cmath>
#include <utility>

#include "backends/ir/minivm_builder.h"

namespace cnum {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// A MiniVM program under construction, with the arrays that it reads.
struct Formula : minivm::Builder {
  NodeId read(ArrayPtr array) {
    inputs.push_back(std::move(array));
    return input(static_cast<int>(inputs.size()) - 1);
  }
  NodeId read(const Field& field) {
    const auto* number = std::get_if<double>(&field);
    return number != nullptr ? constant(*number) : read(std::get<ArrayPtr>(field));
  }
  NodeId times(double factor, NodeId value) { return apply(Opcode::multiply, constant(factor), value); }

  std::vector<ArrayPtr> inputs;
};

// The parts of a gene's equation, in MiniVM. With `bits` they are those of the fixed-point step, h folded in.
class Equation {
 public:
  Equation(Backend& backend, const Gene& gene) : backend_(backend), gene_(gene), stepping_(gene.stepping) {
    if (!gene.bits) return;
    stepping_.precision = Precision::f64;
    stepping_.method = Method::discrete;
    stepping_.boundary.value = quantized(stepping_.boundary.value);
    if (stepping_.mask) stepping_.mask = converted(stepping_.mask, Precision::f64);
  }

  const Gene& gene() const { return gene_; }
  const Stepping& stepping() const { return stepping_; }

  Map map_of(const Formula& formula, NodeId result) const {
    return {stepping_.shape, stepping_.precision, formula.extract(result), formula.inputs, stepping_.boundary};
  }

  ArrayPtr converted(const ArrayPtr& array, Precision precision) const {
    if (array->precision() == precision) return array;
    Formula copy;
    return backend_.map({array->shape(), precision, copy.extract(copy.input(0)), {array}});
  }

  // Inputs of the result: x, the drive, and any weights that differ from cell to cell.
  Dynamics dynamics() const {
    Formula formula;
    const NodeId x = formula.read(start());
    const NodeId constant_part = formula.read(drive());
    const NodeId y = formula.apply(Opcode::bounded, output(formula, x));
    const NodeId feedback = weighted(formula, y, gene_.feedback, Mismatch::Part::feedback);
    const NodeId pull = formula.apply(Opcode::add, feedback, constant_part);
    const NodeId result =
        gene_.bits
            ? quantized(formula, formula.apply(Opcode::add, pull, formula.times(quantized(1 - stepping_.step), x)))
            : formula.apply(Opcode::subtract, pull, x);
    return {stepping_, formula.extract(result), formula.inputs};
  }

  NodeId output(Formula& formula, NodeId x) const {
    return quantized(formula, gene_.output ? formula.splice(*gene_.output, {&x, 1}) : formula.apply(Opcode::sat, x));
  }

  ArrayPtr drive() const {
    Formula formula;
    NodeId u = quantized(formula, formula.read(gene_.input));
    if (std::holds_alternative<double>(gene_.input)) u = formula.apply(Opcode::bounded, u);
    const NodeId control = weighted(formula, u, gene_.control, Mismatch::Part::control);
    const NodeId z =
        gene_.mismatch ? formula.read(own_weights(Mismatch::Part::z, {0, 0, gene_.z})) : formula.constant(gene_.z);
    const NodeId offset = coefficient(formula, formula.apply(Opcode::add, z, formula.read(gene_.bias)));
    return backend_.map(map_of(formula, formula.apply(Opcode::add, control, offset)));
  }

 private:
  double quantized(double value) const {
    return std::ldexp(std::floor(std::ldexp(value, *gene_.bits) + 0.5), -*gene_.bits);
  }

  NodeId quantized(Formula& formula, NodeId value) const {
    if (!gene_.bits) return value;
    const double unit = std::ldexp(1.0, -*gene_.bits);
    const NodeId units = formula.apply(Opcode::add, formula.times(1 / unit, value), formula.constant(0.5));
    return formula.times(unit, formula.apply(Opcode::floor, units));
  }

  NodeId coefficient(Formula& formula, NodeId weight) const {
    return gene_.bits ? quantized(formula, formula.times(stepping_.step, weight)) : weight;
  }

  ArrayPtr own_weights(Mismatch::Part part, const Tap& tap) const {
    return backend_.noise({stepping_.shape, stepping_.precision, Noise::Distribution::normal,
                           gene_.mismatch->key(part, tap), tap.weight, tap.weight * gene_.mismatch->sigma});
  }

  NodeId weighted(Formula& formula, NodeId value, Taps taps, Mismatch::Part part) const {
    if (!gene_.mismatch) {
      if (gene_.bits) {
        for (Tap& tap : taps) tap.weight = quantized(stepping_.step * tap.weight);
      }
      return formula.stencil(value, taps);
    }
    NodeId sum = formula.constant(0);
    for (const Tap& tap : taps) {
      const NodeId weight = coefficient(formula, formula.read(own_weights(part, tap)));
      const NodeId term = formula.apply(Opcode::multiply, weight, formula.neighbour(value, tap.down, tap.right));
      sum = formula.apply(Opcode::add, sum, term);
    }
    return sum;
  }

  ArrayPtr start() const {
    const auto* array = std::get_if<ArrayPtr>(&gene_.start);
    if (array != nullptr && !gene_.bits) return *array;
    Formula formula;
    return backend_.map(map_of(formula, quantized(formula, formula.read(gene_.start))));
  }

  Backend& backend_;
  Gene gene_;
  Stepping stepping_;
};

class LoweredGene final : public Run {
 public:
  LoweredGene(Backend& backend, const Gene& gene)
      : backend_(backend), equation_(backend, gene), dynamics_(equation_.dynamics()), run_(backend.start(dynamics_)) {}

  void advance(std::int64_t steps) override { run_->advance(steps); }

  bool settled(double tolerance) override {
    const Gene& gene = equation_.gene();
    if (gene.output || gene.bits || gene.stepping.step > 1) return run_->settled(tolerance);

    state();
    Formula formula;
    std::vector<NodeId> inputs;
    for (const ArrayPtr& array : dynamics_.inputs) inputs.push_back(formula.read(array));
    const NodeId rate = formula.splice(dynamics_.rates, inputs);
    const NodeId side = formula.apply(Opcode::sign, inputs[0]);
    const NodeId goal = formula.apply(Opcode::multiply, side, formula.apply(Opcode::add, inputs[0], rate));
    const NodeId depth = formula.apply(Opcode::min, formula.apply(Opcode::abs, inputs[0]), goal);
    const NodeId held = formula.apply(Opcode::greater_equal, depth, formula.constant(1));
    const NodeId still = formula.apply(Opcode::less, formula.apply(Opcode::abs, rate), formula.constant(tolerance));
    NodeId done = formula.apply(Opcode::logical_or, held, still);
    if (gene.stepping.mask) {
      done = formula.apply(Opcode::select, formula.read(gene.stepping.mask), done, formula.constant(1));
    }
    return backend_.reduce(equation_.map_of(formula, done), Reduction::min) > 0;
  }

  Probe probe(Index row, Index col) override {
    const ArrayPtr x = state();
    const Region cell{.row = row, .col = col};
    return {read_cells(*x, cell).front(), read_cells(*output_of(x), cell).front()};
  }

  Result finish(std::int64_t steps, bool with_state) override {
    const ArrayPtr x = run_->finish(steps, true).layers.front();
    run_.reset();
    dynamics_.inputs.clear();
    const Precision precision = equation_.gene().stepping.precision;
    Result result{.output = equation_.converted(output_of(x), precision)};
    if (with_state) result.layers = {equation_.converted(x, precision)};
    return result;
  }

 private:
  // The whole of x, which a run gives only by ending: so this ends it and starts another from there.
  ArrayPtr state() {
    dynamics_.inputs[0] = run_->finish(0, true).layers.front();
    run_.reset();
    run_ = backend_.start(dynamics_);
    return dynamics_.inputs[0];
  }

  ArrayPtr output_of(const ArrayPtr& x) const {
    Formula formula;
    return backend_.map(equation_.map_of(formula, equation_.output(formula, formula.read(x))));
  }

  Backend& backend_;
  Equation equation_;
  Dynamics dynamics_;
  std::unique_ptr<Run> run_;
};

}  // namespace

ArrayPtr feed_forward_of(Backend& backend, Gene gene) {
  gene.bits.reset();
  return Equation(backend, gene).drive();
}

std::unique_ptr<Run> start_as_dynamics(Backend& backend, const Gene& gene) {
  return std::make_unique<LoweredGene>(backend, gene);
}

}  // namespace cnum
