// Fourier transforms of a real image on a device, with cuFFT's layout and scaling.
#pragma once

#include "backends/base/array.h"

namespace cnum::cuda {

// Cells lie row after row. A spectrum has as many rows, each of the first width / 2 + 1 frequencies, with the real part
// before the imaginary one.
struct TransformSize {
  static constexpr Index kMostCells = Index{1} << 30;  // cuFFT counts in ints.

  Index height = 2;
  Index width = 2;
  Precision precision = Precision::f32;

  Index cells() const { return height * width; }
  Index frequencies() const { return height * (width / 2 + 1); }
  std::size_t plane_bytes() const { return cells() * cell_bytes(precision); }
  std::size_t spectrum_bytes() const { return 2 * frequencies() * cell_bytes(precision); }
  bool operator==(const TransformSize&) const = default;
};

// Neither way scales, so there and back multiplies by the number of cells. The work is queued with the device's other
// work. All pointers are to whole allocations on the device, and `work` has room for work_bytes().
class Transforms {
 public:
  explicit Transforms(const TransformSize& planned) : size(planned) {}
  virtual ~Transforms() = default;

  virtual std::size_t work_bytes() const = 0;
  // Each spoils what it reads.
  virtual void forward(void* cells, void* spectrum, void* work) = 0;
  virtual void inverse(void* spectrum, void* cells, void* work) = 0;

  const TransformSize size;
};

// What a GPU calls in the module that holds cuFFT. The caller owns the result.
extern "C" __attribute__((visibility("default"))) Transforms* cnum_plan_cufft(int card, const TransformSize& size);

}  // namespace cnum::cuda
