// The shape of a kernel's tiles and the steps that it takes on them, chosen by estimates of registers and of time.
#pragma once

#include "backends/cuda/device.h"
#include "backends/cuda/jit/text/frame.h"
#include "backends/cuda/patches/program.h"

namespace cnum::cuda {

struct Layout {
  int rows = 1;  // Of a thread's patch.
  int cols = 1;
  int warps = 1;
  int blocks = 1;  // That a processor's registers must have room for.

  int threads() const { return warps * kWarp; }
  // Rows of Shared::rims that an offer takes.
  int rim_rows(const Neighbours& read) const { return warps * std::min(rows, read.reach.up + read.reach.down); }
  bool operator==(const Layout&) const = default;
};

// Whether any tile has cells that the boundary makes anew after each stage, and whether those are copies of others.
bool has_edges(const PatchProgram& program, const Layout& layout);
bool mirrors(const PatchProgram& program, const Layout& layout);
int rim_rows_of(const PatchProgram& program, const Layout& layout);
std::size_t shared_bytes_of(const PatchProgram& program, const Layout& layout);

// The quickest first. Each later one leaves a thread more registers for its cells. None if a step reaches too far.
std::vector<Layout> layouts_for(const PatchProgram& program, const Device::Description& device);

// How some steps are divided among launches.
struct Schedule {
  Axis rows{};
  Axis cols{};
  Index tiles = 0;
  int steps_a_round = 1;
  int rounds_a_launch = 1;  // If more, the blocks must all run at once.
  double cycles = 0;
};

// The quickest. Nothing if the halo leaves no core, which for one of layouts_for() only `measures` can bring about.
std::optional<Schedule> schedule_of(const PatchProgram& program, const Layout& layout, int processors,
                                    Index resident_blocks, std::int64_t steps, bool measures);

// About how long the interpreter takes for a step.
double interpreted_seconds(const PatchProgram& program);

}  // namespace cnum::cuda
