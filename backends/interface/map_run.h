#pragma once

#include "backends/interface/backend.h"

namespace cnum {

Arrays inputs_of(const ir::Expression& expression, const Arrays& fields);

// The expression on those fields, with its first result.
Map map_of(const ir::Step& step, const ir::Expression& expression, const Arrays& fields,
           const ir::Parameters& parameters);

// Makes the fields of the step's setup, and drops those that nothing else reads. The result has every field's entry.
Arrays set_up(Backend& backend, const ir::Step& step, Arrays fields, const ir::Parameters& parameters);

// Runs a Step through its back end's map() and reduce(). A back end with better means overrides what they cover.
class MapRun : public Run {
 public:
  MapRun(Backend& backend, StepPtr step, Arrays fields, ir::Parameters parameters)
      : backend_(backend),
        step_(std::move(step)),
        parameters_(std::move(parameters)),
        fields_(set_up(backend, *step_, std::move(fields), parameters_)) {}

  void follow(const ir::Clock& clock) override {
    clock_ = clock;
    tick(0);
  }
  void advance(std::int64_t steps) override;
  double measure(int index, double enough, const Rect& cells) override;
  Probe probe(Index row, Index col) override;
  Result show(bool with_output) override;
  void set_state(Arrays layers) override { std::ranges::move(layers, fields_.begin()); }
  std::string_view path() const override { return "maps"; }

 protected:
  Map map_for(const ir::Expression& expression) const { return map_of(*step_, expression, fields_, parameters_); }
  void tick(std::int64_t steps) {
    clock_.advance(steps);
    clock_.set(parameters_);
  }
  // Moves the clock on, and drops the step's scratch.
  void end_step();

  Backend& backend_;
  StepPtr step_;
  ir::Parameters parameters_;
  Arrays fields_;
  ir::Clock clock_;
};

}  // namespace cnum
