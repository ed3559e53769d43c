#pragma once

#include "vm/runtime/round.h"

namespace cnum {

// A back end that notes each Map in a Round, and gives an array with no cells for its result. It throws Error for what
// would need the cells, unless they are few and the same in every round, as a stencil's weights are.
class Recorder final : public Backend {
 public:
  Recorder(Backend& real, Arrays registers) : Backend(nullptr), real_(real), constants_(std::move(registers)) {}

  std::string_view name() const override { return "recorder"; }
  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override;
  ArrayPtr map(const Map& operation) override;
  double reduce(const Map& cells, Reduction reduction) override;
  ArrayPtr perform(const Operation& operation) override;

  // Stands for what the register holds when a round begins.
  ArrayPtr start_of(std::size_t reg, const Array& like);
  static Round::Source source_of(const ArrayPtr& array);

  // Takes what the registers hold now, with null for all that is no image. Arrays from map() may not be used after it.
  Round end_round(const Arrays& registers);

 private:
  class Symbol;

  Backend& real_;
  Arrays constants_;  // The real array of each register that no round has changed.
  Round round_;
};

}  // namespace cnum
