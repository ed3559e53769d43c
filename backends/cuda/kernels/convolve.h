// A whole layer in one launch. convolution_call.h describes its tables.
#pragma once

#include "backends/cuda/kernels/cells.h"
#include "backends/cuda/kernels/convolution_call.h"
#include "backends/cuda/kernels/tensor.h"

namespace CNUM_KERNELS {

template <class Real>
class Convolver {
 public:
  // Blocks that follow each other read the same part of the input.
  CNUM_DEVICE Convolver(const Convolve& call, const Thread& thread) : call_(call), thread_(thread) {
    image_ = thread.block();
    output_block_ = call.output_blocks[take_digit(image_, call.output_block_count)];
    left_ = take_digit(image_, call.across) << call.width_log2;
    top_ = take_digit(image_, call.down) * (Convolve::kTileCells >> call.width_log2);
  }

  CNUM_DEVICE void run() {
    CNUM_UNROLL
    for (int output = 0; output < kBundle; ++output) {
      const Real bias = has(output) ? static_cast<const Real*>(call_.bias)[in_layer(output)] : 0;
      CNUM_UNROLL
      for (Real& sum : sums_[output]) sum = bias;
    }
    for (int i = 0; i < output_block_.rounds; ++i) {
      const Convolve::Round& round = call_.rounds[output_block_.first_round + i];
      if (i > 0) thread_.barrier();
      load(round);
      thread_.barrier();
      add(round.first_terms[warp()], round.first_terms[warp() + 1]);
    }
    store();
  }

 private:
  static constexpr int kBundle = Convolve::kBundle;
  static constexpr int kOwn = Convolve::kCellsPerThread;
  static constexpr int kTerms = Convolve::kTerms;
  static constexpr int kLoads = 8;  // From the input, all under way before the first is needed.
  using Factors = Pack<Real, kTerms>;

  CNUM_DEVICE int warp() const { return thread_.index() / kWarp; }
  CNUM_DEVICE bool has(int output) const { return warp() * kBundle + output < output_block_.outputs; }
  CNUM_DEVICE int in_layer(int output) const { return output_block_.first_output + warp() * kBundle + output; }
  // In the tile, of the thread's k-th cell.
  CNUM_DEVICE int row(int k) const { return (thread_.index() % kWarp + k * kWarp) >> call_.width_log2; }
  CNUM_DEVICE int col(int k) const { return (thread_.index() % kWarp + k * kWarp) & ((1 << call_.width_log2) - 1); }

  CNUM_DEVICE void load(const Convolve::Round& round) const {
    const Shape& shape = call_.input_shape;
    const Real* image = static_cast<const Real*>(call_.input) + image_ * call_.inputs * shape.height * shape.width;
    for (int cell = thread_.index(); cell < call_.patch_cells; cell += thread_.threads()) {
      const Index top = (top_ + cell / call_.patch_width) * call_.row_stride;
      const Index left = (left_ + cell % call_.patch_width) * call_.col_stride;
      Real* own = static_cast<Real*>(thread_.shared()) + cell;
      for (int first = 0; first < round.patches; first += kLoads) {
        Real values[kLoads];
        CNUM_UNROLL
        for (int i = 0; i < kLoads; ++i) {
          const Convolve::Patch& patch = call_.patches[round.first_patch + std::min(first + i, round.patches - 1)];
          const Index y = top + patch.down;
          const Index x = left + patch.right;
          const bool inside = first + i < round.patches && y >= 0 && y < shape.height && x >= 0 && x < shape.width;
          values[i] = inside ? image[(patch.input * shape.height + y) * shape.width + x] : 0;
        }
        CNUM_UNROLL
        for (int i = 0; i < kLoads; ++i) {
          if (first + i < round.patches) own[Index{first + i} * call_.patch_cells] = values[i];
        }
      }
    }
  }

  CNUM_DEVICE void add(int first, int end) {
    const auto* patches = static_cast<const Real*>(thread_.shared());
    int own[kOwn];
    CNUM_UNROLL
    for (int k = 0; k < kOwn; ++k) own[k] = row(k) * call_.patch_width + col(k);
    for (int i = first; i < end; ++i) {
      const Convolve::Terms terms = call_.terms[i];
      Real cells[kTerms][kOwn];
      CNUM_UNROLL
      for (int term = 0; term < kTerms; ++term) {
        CNUM_UNROLL
        for (int k = 0; k < kOwn; ++k) cells[term][k] = term < terms.count ? patches[own[k] + terms.offsets[term]] : 0;
      }
      const Factors* factors = static_cast<const Factors*>(call_.weights) + terms.first_weights;
      // With no branch between them, the loads of weights overlap.
      constexpr unsigned kAll = (1 << kBundle) - 1;
      if (terms.outputs == kAll) {
        add_weighted(kAll, factors, cells);
      } else {
        add_weighted(terms.outputs, factors, cells);
      }
    }
  }

  CNUM_DEVICE void add_weighted(unsigned outputs, const Factors* factors, const Real (&cells)[kTerms][kOwn]) {
    CNUM_UNROLL
    for (int output = 0; output < kBundle; ++output) {
      if ((outputs >> output & 1) == 0) continue;
      const Factors own = *factors++;
      CNUM_UNROLL
      for (int term = 0; term < kTerms; ++term) {
        CNUM_UNROLL
        for (int k = 0; k < kOwn; ++k) sums_[output][k] = std::fma(own.at[term], cells[term][k], sums_[output][k]);
      }
    }
  }

  CNUM_DEVICE Real activated(Real sum) const {
    if (call_.activation == Activation::sigmoid) return 1 / (1 + std::exp(-sum));
    if (call_.activation == Activation::tanh) return std::tanh(sum);
    return call_.activation == Activation::relu && sum < 0 ? 0 : sum;
  }

  // The outputs pass through the first one's registers in turn, so that the activation is compiled once for a cell.
  CNUM_DEVICE void store() {
    const Shape& shape = call_.shape;
    for (int output = 0; output < kBundle && has(output); ++output) {
      Real* channel =
          static_cast<Real*>(call_.result) + (image_ * call_.outputs + in_layer(output)) * shape.height * shape.width;
      CNUM_UNROLL
      for (int k = 0; k < kOwn; ++k) {
        const Index y = top_ + row(k);
        const Index x = left_ + col(k);
        if (y < shape.height && x < shape.width) channel[y * shape.width + x] = activated(sums_[0][k]);
        CNUM_UNROLL
        for (int next = 1; next < kBundle; ++next) sums_[next - 1][k] = sums_[next][k];
      }
    }
  }

  const Convolve& call_;
  const Thread& thread_;
  Convolve::OutputBlock output_block_;
  Index image_;
  Index top_;  // Of the tile.
  Index left_;
  Real sums_[kBundle][kOwn];
};

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Convolve>& call, const Thread& thread) {
  Convolver<Real>(call, thread).run();
}

}  // namespace CNUM_KERNELS
