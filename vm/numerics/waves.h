// Von Neumann's analysis: under a linear rate that is the same in every cell, each wave across the image grows, fades
// or turns on its own.
#pragma once

#include <complex>

#include "backends/ir/networks.h"

namespace cnum::numerics {

using Complex = std::complex<double>;

// The Fourier transform, at wave numbers that are close enough to find its extremes. Half of them do, as the weights
// are real.
std::vector<Complex> transform_of(Taps taps, const Stepping& stepping);

// Whether the dynamics are linear in their one layer, and no wave grows or turns, as in diffusion of any order.
bool only_fades(const Dynamics& dynamics);

}  // namespace cnum::numerics
