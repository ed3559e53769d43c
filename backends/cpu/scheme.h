#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/network.h"

namespace cnum::cpu {

// One routine of a step. Its input i is plane i.
struct Stage {
  struct Output {
    int plane = 0;
    bool has_halo = false;  // Whether a later stage reads its neighbours, and so past the image's edge.
  };

  Routine routine;
  std::vector<Output> outputs;
};

// A method of stepping, as stages over the planes of a tile. The first planes are the network's fields. No stage
// writes a plane whose neighbours it reads.
struct Scheme {
  // The plane that `plane` means in a step.
  int plane_at(Index step, int plane) const { return step % 2 == 0 ? plane : partners[plane]; }
  int planes() const { return static_cast<int>(partners.size()); }

  std::optional<Stage> prologue;  // Runs once on a newly loaded tile, and reads no neighbours.
  std::vector<Stage> stages;
  std::vector<int> partners;  // For each plane, that with which it changes places after a step; mostly itself.
  Margin reach;               // Of any one stage.
};

Scheme scheme_of(const Network& network);

}  // namespace cnum::cpu
