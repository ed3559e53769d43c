// Runs any Step in passes over its tiles. Between passes the states are whole arrays.
#pragma once

#include <tuple>

#include "backends/cpu/tile_stepper.h"
#include "backends/interface/run.h"

namespace cnum::cpu {

// What the runs of one Step share. They take turns, so each call sets all that it needs.
struct TiledPlan {
  template <class Cell>
  using Steppers = std::vector<std::unique_ptr<TileStepper<Cell>>>;  // One a thread.

  // A field that the runs hold in other units: its value is what they hold, times `factor`, plus `offset`.
  struct Scaled {
    ir::FieldId field;
    ParameterId factor;
    ParameterId offset;
  };

  Context& context;
  StepPtr step;
  Scheme scheme;
  std::optional<Scaled> scaled;

  // These are made at their first use.
  std::tuple<Steppers<float>, Steppers<double>> steppers;
  std::map<int, std::unique_ptr<Sweep>> measures;
  std::unique_ptr<Sweep> output;
};

// `fields` are set up. Any may be a number.
std::unique_ptr<Run> run_in_tiles(std::shared_ptr<TiledPlan> plan, std::vector<Field> fields,
                                  ir::Parameters parameters);

}  // namespace cnum::cpu
