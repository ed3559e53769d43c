// A product is made a block of the result at a time, and each block a slice of the depth at a time. The left factor's
// slice is always copied. The right one's is read where it lies when few rows would use a copy.
#include <utility>

#include "backends/cpu/tensors/tensors.h"

namespace cnum::cpu {
namespace {

constexpr Index kFew = 16;  // Lines of a factor.

// How a product is cut up. Its left factor is the thin one, if either is.
struct ProductPlan : Product {
  enum class Way : std::uint8_t {
    dots,           // Vectors lie along the depth.
    direct_strips,  // They lie along the right factor's lines, which are neighbours.
    packed_strips,
  };

  explicit ProductPlan(const Product& product) : Product(product), row_step(cols) {
    if (cols < std::min(rows, kFew)) {
      std::swap(left, right);
      std::swap(rows, cols);
      std::swap(row_step, col_step);
    }
    if (depth >= 2 * kFew && (cols < kFew || (rows <= kFew && right.depth_stride == 1))) {
      way = Way::dots;
      width = 64;
      slice = rows <= 4 ? 4096 : 1024;
    } else if (rows <= kFew && right.stride == 1) {
      way = Way::direct_strips;
      width = 1024;
      slice = 16;  // Each step of the depth is a stream for the prefetcher.
    }
    height = std::min(height, rows);
    width = std::min(width, cols);
    slice = std::min(slice, depth);
    constexpr Index kEnoughBlocks = 16;
    constexpr Index kLeastPart = 4096;
    const Index wanted = divide_up(kEnoughBlocks, batch * down() * across());
    part = std::min(depth, round_up(divide_up(depth, wanted), kLeastPart));
  }

  Index down() const { return divide_up(rows, height); }
  Index across() const { return divide_up(cols, width); }
  Index parts() const { return divide_up(depth, part); }

  Way way = Way::packed_strips;
  Index row_step;  // In the result.
  Index col_step = 1;
  // Of a block. Its sums and the left slice stay in the second-level cache, and a strip in the first.
  Index height = 192;
  Index width = 256;
  Index slice = 128;
  Index part = 1;  // Of the depth. With several, each gives a matrix of its own, so that threads can share them.
};

// Lines of a factor, or steps of its depth.
struct Extent {
  Index count;
  Index stride;
};

template <class Sum>
void pack(const ArrayPtr& array, Index corner, Extent rows, Extent cols, View<Sum> to) {
  with_cell_type(array->precision(), [&]<class Cell>(Cell) {
    const Cell* from = HostArray::of(array).channel<Cell>(0) + corner;
    if (cols.stride == 1) {
      for (Index row = 0; row < rows.count; ++row) std::copy_n(from + row * rows.stride, cols.count, to.row(row));
      return;
    }
    constexpr Index kBand = 8;  // Columns whose cache lines survive from one row to the next, even in one set.
    for (Index left = 0; left < cols.count; left += kBand) {
      const Index right = std::min(left + kBand, cols.count);
      for (Index row = 0; row < rows.count; ++row) {
        for (Index col = left; col < right; ++col) {
          to.row(row)[col] = static_cast<Sum>(from[row * rows.stride + col * cols.stride]);
        }
      }
    }
  });
}

// `Cell` is the right factor's type.
template <class Cell, class Sum>
class BlockMultiplier {
 public:
  BlockMultiplier(const TensorKernels& kernels, const ProductPlan& plan)
      : plan_(plan),
        direct_(std::get<ProductKernels<Cell, Sum>>(kernels)),
        packed_(std::get<ProductKernels<Sum, Sum>>(kernels)),
        left_(plan.height, plan.slice),
        right_(plan.way == Way::dots ? Scratch(std::min(plan.width, kFew), plan.slice)
                                     : Scratch(plan.slice, packed_.strip)),
        sums_(plan.height, round_up(plan.width, std::max(packed_.strip, packed_.kDotLines))) {}

  // `result` has a matrix for each part of each product of the batch.
  void multiply(Index block, const HostArray& result) {
    const Index matrix = block / plan_.across() / plan_.down();
    const Index batch = matrix / plan_.parts();
    const Index top = block / plan_.across() % plan_.down() * plan_.height;
    const Index left = block % plan_.across() * plan_.width;
    const Index height = std::min(plan_.height, plan_.rows - top);
    const Index width = std::min(plan_.width, plan_.cols - left);
    const Index first = matrix % plan_.parts() * plan_.part;
    const Index end = std::min(first + plan_.part, plan_.depth);
    std::fill_n(sums_.view.origin, height * sums_.view.pitch, 0);
    for (Index k = first; k < end; k += plan_.slice) {
      const Index depth = std::min(plan_.slice, end - k);
      const auto corner = [&](const Product::Factor& factor, Index line) {
        return batch * factor.batch_stride + line * factor.stride + k * factor.depth_stride;
      };
      pack(plan_.left.array, corner(plan_.left, top), {height, plan_.left.stride}, {depth, plan_.left.depth_stride},
           left_.view);
      if (plan_.way == Way::dots) {
        add_dots(corner(plan_.right, left), height, width, depth);
      } else {
        add_strips(corner(plan_.right, left), height, width, depth);
      }
    }
    store(height, width, result, matrix * plan_.rows * plan_.cols + top * plan_.row_step + left * plan_.col_step);
  }

 private:
  using Way = ProductPlan::Way;

  struct Scratch {
    Scratch(Index height, Index width) : buffer(height * pitch_for(width) * sizeof(Sum), {height, width}) {
      view = {buffer.cells<Sum>(), pitch_for(width)};
    }
    // An odd number of cache lines, so that rows fall in different sets.
    static Index pitch_for(Index width) {
      constexpr Index kLine = kMaxVectorBytes / sizeof(Sum);
      return (divide_up(width, kLine) | 1) * kLine;
    }
    View<const Sum> filled() const { return {view.origin, view.pitch}; }

    Buffer buffer;
    View<Sum> view;
  };

  const Cell* right_cells() const { return HostArray::of(plan_.right.array).template channel<Cell>(0); }

  void add_dots(Index corner, Index height, Index width, Index depth) {
    const Product::Factor& right = plan_.right;
    if (right.depth_stride == 1) {
      return direct_.add_dots(left_.filled(), height, {right_cells() + corner, right.stride}, width, depth, sums_.view);
    }
    pack(right.array, corner, {width, right.stride}, {depth, right.depth_stride}, right_.view);
    packed_.add_dots(left_.filled(), height, right_.filled(), width, depth, sums_.view);
  }

  void add_strips(Index corner, Index height, Index width, Index depth) {
    const Product::Factor& right = plan_.right;
    const Index strip = packed_.strip;
    for (Index col = 0; col < width; col += strip, corner += strip * right.stride) {
      const Index lines = std::min(strip, width - col);
      const View<Sum> sums = sums_.view.moved(0, col);
      if (plan_.way == Way::direct_strips && lines == strip) {
        direct_.add_strip(left_.filled(), height, {right_cells() + corner, right.depth_stride}, depth, sums);
        continue;
      }
      if (lines < strip) std::fill_n(right_.view.origin, depth * right_.view.pitch, 0);  // Leftovers may be denormal.
      pack(right.array, corner, {depth, right.depth_stride}, {lines, right.stride}, right_.view);
      packed_.add_strip(left_.filled(), height, right_.filled(), depth, sums);
    }
  }

  void store(Index height, Index width, const HostArray& result, Index corner) const {
    with_cell_type(result.precision(), [&]<class Out>(Out) {
      for (Index row = 0; row < height; ++row) {
        Out* out = result.channel<Out>(0) + corner + row * plan_.row_step;
        const Sum* sums = sums_.view.row(row);
        if (plan_.col_step == 1) {
          std::copy_n(sums, width, out);
        } else {
          for (Index col = 0; col < width; ++col) out[col * plan_.col_step] = static_cast<Out>(sums[col]);
        }
      }
    });
  }

  const ProductPlan& plan_;
  const ProductKernels<Cell, Sum>& direct_;
  const ProductKernels<Sum, Sum>& packed_;
  Scratch left_;
  Scratch right_;
  Scratch sums_;
};

template <class Cell, class Sum>
void multiply_blocks(Workers& workers, const TensorKernels& kernels, const ProductPlan& plan, const HostArray& result) {
  const Index blocks = plan.batch * plan.parts() * plan.down() * plan.across();
  const Index cost = (plan.height + kMoveCost) * plan.width * plan.part;
  share_ranges(workers, blocks, cost, [&](Index first, Index end) {
    BlockMultiplier<Cell, Sum> multiplier(kernels, plan);
    for (Index block = first; block < end; ++block) multiplier.multiply(block, result);
  });
}

}  // namespace

ArrayPtr Tensors::perform(const Product& operation) const {
  const ProductPlan plan(operation);
  const Index cells = plan.rows * plan.cols;
  const auto result = plan.parts() == 1
                          ? std::make_shared<HostArray>(operation.shape, operation.precision)
                          : std::make_shared<HostArray>(Shape{plan.parts(), cells, plan.batch}, Precision::f64);
  if (plan.right.array->precision() == Precision::f64) {
    multiply_blocks<double, double>(context_.workers(), kernels_, plan, *result);
  } else if (plan.precision == Precision::f64 || plan.left.array->precision() == Precision::f64) {
    multiply_blocks<float, double>(context_.workers(), kernels_, plan, *result);
  } else {
    multiply_blocks<float, float>(context_.workers(), kernels_, plan, *result);
  }
  if (plan.parts() == 1) return result;
  return perform(LineReduction{operation.shape, operation.precision, {result, plan.batch, plan.parts(), cells}});
}

}  // namespace cnum::cpu
