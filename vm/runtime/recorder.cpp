#include "vm/runtime/recorder.h"

#include <utility>

#include "backends/base/error.h"

namespace cnum {
namespace {

void check_few_cells(const Shape& shape) {
  constexpr Index kMostCells = 1024;
  if (shape.cells() > kMostCells) throw Error("a recording computes only small images");
}

}  // namespace

class Recorder::Symbol final : public Array {
 public:
  Symbol(const Shape& shape, Precision precision, Recorder& recorder, Round::Source source)
      : Array(shape, precision), recorder_(recorder), source_(std::move(source)) {}

  const Round::Source& source() const { return source_; }

  void read(const Region& region, void* cells) const override {
    if (source_.assignment) check_few_cells(shape());
    recorder_.round_.compute(recorder_.real_, recorder_.constants_, {&source_, 1}).front()->read(region, cells);
  }

  void write(const Region& /*region*/, const void* /*cells*/) override { throw Error("a recorded image has no cells"); }

 private:
  Recorder& recorder_;
  Round::Source source_;
};

std::shared_ptr<Array> Recorder::allocate(const Shape& shape, Precision precision) {
  check_few_cells(shape);
  return real_.allocate(shape, precision);
}

ArrayPtr Recorder::map(const Map& operation) {
  const Round::Source result{.assignment = round_.assignments.size()};
  round_.assignments.push_back({operation.shape, operation.precision, operation.program, operation.boundary});
  for (const ArrayPtr& input : operation.inputs) round_.assignments.back().inputs.push_back(source_of(input));
  return std::make_shared<Symbol>(operation.shape, operation.precision, *this, result);
}

double Recorder::reduce(const Map& /*cells*/, Reduction /*reduction*/) { throw Error("a recording has no sums"); }

ArrayPtr Recorder::perform(const Operation& /*operation*/) { throw Error("a recording has only Maps"); }

ArrayPtr Recorder::start_of(std::size_t reg, const Array& like) {
  return std::make_shared<Symbol>(like.shape(), like.precision(), *this, Round::Source{.reg = reg});
}

Round::Source Recorder::source_of(const ArrayPtr& array) {
  const auto* symbol = dynamic_cast<const Symbol*>(array.get());
  return symbol != nullptr ? symbol->source() : Round::Source{.array = array};
}

Round Recorder::end_round(const Arrays& registers) {
  for (std::size_t reg = 0; reg < registers.size(); ++reg) {
    Round::Source source = source_of(registers[reg]);
    if (source.reg == reg) continue;
    constants_[reg].reset();
    if (!registers[reg]) continue;
    round_.changed.push_back(reg);
    round_.results.push_back(std::move(source));
  }
  // Those that only made a stencil's weights may have a new array each round, and would make like rounds differ.
  const std::vector<bool> needed = round_.needed_for(round_.results);
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i]) round_.assignments[i] = {};
  }
  return std::exchange(round_, {});
}

}  // namespace cnum
