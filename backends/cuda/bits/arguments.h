// The arguments of a rule's kernel. Generated source holds this file too, so it includes nothing.
#pragma once

namespace cnum::cuda::bits {

// A tile is `lanes` words tall and `bands` runs wide, with its halo, and has a thread for each word of each band.
struct Cover {
  int steps;  // The most that the halo allows.
  int halo_words;
  int halo_cols;
  int lanes;
  int bands;
  int tiles_down;
  int tiles_across;
};

// The planes are laid out as kernels/bit_calls.h says.
struct RuleCall : Cover {
  int height;
  int width;
  int boundary;  // A Boundary::Kind.
  long long plane_words;
  const unsigned* state;
  const unsigned* constants;  // The planes of the other inputs.
  unsigned* next_state;
};

}  // namespace cnum::cuda::bits
