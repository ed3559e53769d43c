// Hopfield memories. A net over images of h x w, with N = h w cells, is an array in one of two forms:
//
//   h x w x K       factors f_k: W is the sum of f_k f_k^T, with a zero diagonal
//   (h, w, h, w)    the matrix itself: W_ij is cell j of channel i
//
// All arrays of an operation have one precision, and all sums are kept in doubles.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/base/array.h"

namespace cnum {

constexpr bool is_factored(const Shape& net) { return net.filters == 0; }

// The form that holds the whole matrix.
inline Shape matrix_shape(const Shape& image) {
  return four_axes(image.height, image.width, image.height, image.width);
}

struct HopfieldTraining {
  enum class Rule : std::uint8_t {
    hebb,        // Factors: the patterns.
    storkey,     // A matrix. For each pattern x in turn, W_ij += (x_i x_j - x_i h_ji - h_ij x_j) / N, where h_ij is the
                 // sum of W_ik x_k over k other than i and j.
    projection,  // Factors: Gram and Schmidt's orthonormal basis of the patterns, taken in order.
  };
  Rule rule = Rule::hebb;
  ArrayPtr patterns;  // One a channel, of +1 and -1.
  ArraySlots arrays() { return {&patterns}; }
};

// A pattern adds no factor to a projection if less than this share of its squared length lies outside the basis so far.
inline constexpr double kLeastNewShare = 1e-10;

// Throws Error, saying what would fit, unless a matrix for these patterns can be trained in `memory_bytes`.
void check_room_for_matrix(const Shape& patterns, std::size_t bytes_a_weight, std::size_t memory_bytes);

// Passes of x_i = spin_for(sum of W_ij x_j), until one leaves the state as it found it or as it was a pass before.
struct HopfieldRecall {
  enum class Mode : std::uint8_t {
    synchronous,   // Each cell sees the state that the pass found.
    asynchronous,  // One cell at a time in reading order, each seeing the changes before it.
  };
  Mode mode = Mode::synchronous;
  ArrayPtr net;
  ArrayPtr probe;          // One channel, of any finite numbers.
  std::int64_t limit = 1;  // The most passes; at least 1.
};

struct Recollection {
  enum class Ending : std::uint8_t { fixed_point, cycle_of_two, limit };
  ArrayPtr state;
  std::int64_t passes = 0;
  Ending ending = Ending::limit;
};

// The sign, with +1 for 0. Rounded weights turn a field of 0 into a little more or less, so a narrow band counts as 0.
// Ties then fall alike whatever the order of a sum; Hebb's fields are whole numbers, and are not touched.
constexpr double spin_for(double field) { return field >= -0x1p-20 ? 1 : -1; }

}  // namespace cnum
