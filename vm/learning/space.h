// The genes that a search may try.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/ir/taps.h"
#include "vm/learning/optimiser/optimiser.h"

namespace cnum::learning {

// What is learned of a gene.
struct Weights {
  Matrix z;  // 1 x 1.
  Matrix feedback;
  Matrix control;

  // The root of the sum of their squares.
  double norm() const;
};

enum class Symmetry : std::uint8_t {
  none,
  mirror,     // Left as right, and up as down.
  isotropic,  // Rows as columns too.
};

struct Freedom {
  bool z = true;
  bool feedback = true;
  bool control = true;
  Symmetry symmetry = Symmetry::none;
  bool is_uncoupled = false;  // A free A has only its centre.
  double bound = 1;           // Of each free weight's size.
  std::optional<int> bits;    // Free weights are multiples of 2^-bits.
};

// A point has a number for each set of weights that must be equal.
class Space {
 public:
  // Weights that are not free stay those of `given`.
  Space(Weights given, const Freedom& freedom);

  std::size_t size() const { return sets_.size(); }
  Point nearest(const Weights& weights) const;
  // Within the bound, and rounded to the bits.
  Weights at(const Point& point) const;
  // The sum of the squares by which a point's numbers pass the bound.
  double excess(const Point& point) const;

 private:
  struct Set {
    Matrix Weights::*matrix;
    std::vector<Index> entries;
  };

  void set_free(Matrix Weights::*matrix, Symmetry symmetry, bool centre_only);

  Weights fixed_;
  std::vector<Set> sets_;
  double steps_in_one_;
  double bound_;
};

}  // namespace cnum::learning
