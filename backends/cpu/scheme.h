#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/routine_builder.h"
#include "backends/ir/step.h"

namespace cnum::cpu {

// A stage as a routine. Its input i is plane i.
struct PlaneStage {
  struct Output {
    int plane = 0;
    bool has_halo = false;  // Whether a later stage reads its neighbours, and so past the image's edge.
  };

  Routine routine;
  std::vector<Output> outputs;
};

// A Step, laid on the planes of a tile. No stage writes a plane whose neighbours it reads.
struct Scheme {
  // The plane that `plane` means in a step.
  int plane_at(Index step, int plane) const { return step % 2 == 0 ? plane : partners[plane]; }
  int planes() const { return static_cast<int>(partners.size()); }
  int add_plane() { return partners.emplace_back(planes()); }
  void add_stage(Routine routine, std::vector<PlaneStage::Output> outputs) {
    reach = enclosing(reach, with_reflections(routine.reach(), canvas.boundary.kind));
    stages.push_back({std::move(routine), std::move(outputs)});
  }

  std::string_view path;
  Canvas canvas;
  std::vector<ir::FieldId> loaded;     // The fields that the first planes are loaded from: the layers, then others.
  std::optional<PlaneStage> prologue;  // Runs once on a newly loaded tile, and reads no neighbours.
  std::vector<PlaneStage> stages;
  std::vector<int> partners;  // For each plane, that with which it changes places after a step; mostly itself.
  Margin reach;               // Of any one stage.
  bool is_exact = false;      // As the Step's.
};

Scheme scheme_of(const ir::Step& step);

// Lets sums clamp the step's layers and scratch as they read them, if a NaN that this hides shows in a layer anyway.
void forgive_nans(const ir::Step& step, const ir::Expression& expression, std::span<const Value> inputs,
                  RoutineBuilder& builder);

}  // namespace cnum::cpu
