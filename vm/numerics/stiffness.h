// The eigenvalues of the Jacobian of dynamics, at the network's own state.
#pragma once

#include <optional>

#include "vm/numerics/network.h"

namespace cnum::numerics {

// An upper bound on their sizes. Entry (i, j) of a small matrix is the most that layer i's rate can change in any cell
// if layer j changes by 1 in all, and the bound is that matrix's largest eigenvalue. For diffusion it is exact, and the
// layers' units do not matter.
class StiffnessBound {
 public:
  // The network must outlive it.
  explicit StiffnessBound(const Network& network) : network_(network) {}

  // Slopes that are not finite are left out. It is 0 for equations that are too large to differentiate.
  double operator()();
  // An entry of the last such matrix.
  double slope(std::size_t of, std::size_t by) const {
    return matrix_.empty() ? 0 : matrix_[by * network_.layer_count() + of];
  }

 private:
  // With the numbers that the rates have now.
  void differentiate();

  const Network& network_;
  minivm::Builder builder_;
  std::vector<minivm::NodeId> entries_;  // Column by column.
  std::vector<double> matrix_;
};

// The larger of the bounds at the network's state, and where one of Euler's steps leads from there. Heun's method can
// come to a false rest by stepping out to where it is stiff. Throws Diverged.
double stiffness_within_a_step(const Network& network);

// Nothing, unless the network's step is past its method's limit for an eigenvalue that does not simply grow.
std::optional<double> stable_step_if_unstable(const Network& network);
// Likewise at the last state of a run, which may have become stiff on its way. This also takes a gene.
std::optional<double> stable_step_if_unstable(const Network& network, const Arrays& last);

}  // namespace cnum::numerics
