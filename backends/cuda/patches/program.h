// A Step as a kernel takes it: each stage in phases, between which cells hear from their neighbours.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backends/cuda/contraction.h"
#include "backends/interface/run.h"

namespace cnum::cuda {

// How stencils read a node.
struct Neighbours {
  Margin reach;
  bool has_corners = false;
};

// A loop over the cells of a patch; then the boundary mends some nodes; then some are offered to the neighbours, for
// the next phase.
struct Phase {
  std::vector<minivm::NodeId> computed;  // In order.
  std::vector<minivm::NodeId> mended;
  std::map<minivm::NodeId, Neighbours> offered;
};

struct PhasedStage : ir::Stage {
  std::vector<Contraction> contractions;
  std::vector<Phase> phases;
  std::vector<bool> is_kept;               // Whether a node is needed after the loop that computes it.
  std::vector<ir::FieldId> mended_fields;  // Before the first phase.
  Margin reach;
  int waiting_fields = 0;  // Scratch that holds registers meanwhile.
};

struct PatchProgram {
  // Nothing if the step is too long for one kernel, or has too many numbers and fields for its arguments.
  static std::optional<PatchProgram> of(const StepPtr& step);

  StepPtr step;
  std::vector<PhasedStage> stages;
  std::optional<PhasedStage> speed;      // Its one result is each cell's share of ir::kSpeed.
  std::vector<ir::FieldId> loaded;       // The layers, then constant fields.
  std::vector<ir::ParameterId> numbers;  // In ascending order.
  Margin reach;                          // Of a whole step.
  Margin widest_stage;

  // The stages, and the speed.
  std::vector<const PhasedStage*> parts() const;
  std::size_t argument_bytes() const;
};

}  // namespace cnum::cuda
