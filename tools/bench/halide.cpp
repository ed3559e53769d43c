#include "tools/bench/peers.h"

#ifdef CNUM_HAS_HALIDE
#include <Halide.h>
#endif

namespace cnum::bench {

#ifdef CNUM_HAS_HALIDE
namespace {

// Halide fuses `depth` steps in overlapping tiles. Its inputs are padded, so it pays nothing for a boundary, and its
// compile time is not counted.
Figure scheduled_rate(int size, int side, int depth, int tile_width, int tile_height) {
  const int radius = side / 2;
  const int halo = radius * depth + 32;  // And room for vectors that overhang.
  const auto filled = [&](float amplitude) {
    Halide::Buffer<float> image(size + 2 * halo, size + 2 * halo);
    image.for_each_element(
        [&](int col, int row) { image(col, row) = amplitude * static_cast<float>((col * 7 + row * 13) % 17 - 8) / 8; });
    image.set_min(-halo, -halo);
    return image;
  };
  const Halide::Buffer<float> start = filled(1);
  const Halide::Buffer<float> drive = filled(0.001F);

  const Halide::Var col;
  const Halide::Var row;
  std::vector<Halide::Func> states(1);
  states[0](col, row) = start(col, row);
  while (std::ssize(states) <= depth) {
    const Halide::Func before = states.back();
    Halide::Expr sum = drive(col, row) + before(col, row) * (1 - kStep);
    for (int tap = 0; tap < side * side; ++tap) {
      // Each weight differs, so that none can be factored out.
      const float weight =
          kStep * static_cast<float>(side * side + tap) / static_cast<float>(2 * side * side * side * side);
      sum += Halide::clamp(before(col + tap % side - radius, row + tap / side - radius), -1.0F, 1.0F) * weight;
    }
    states.emplace_back()(col, row) = sum;
  }

  const Halide::Var tile_col;
  const Halide::Var tile_row;
  const Halide::Var lane;
  const Halide::Var unrolled;
  const int lanes = Halide::get_jit_target_from_environment().natural_vector_size<float>();
  Halide::Func last = states.back();
  last.tile(col, row, tile_col, tile_row, col, row, tile_width, tile_height);
  for (int step = 1; step <= depth; ++step) {
    if (step < depth) states[step].compute_at(last, tile_col);
    states[step].tile(col, row, lane, unrolled, lanes, 4).vectorize(lane).unroll(unrolled);
  }
  Halide::Buffer<float> result = last.realize({size, size});
  return static_cast<double>(size) * size * depth / seconds_for([&] { last.realize(result); });
}

}  // namespace

std::optional<Figure> halide_rate(int size, int side) {
  const std::array rates{scheduled_rate(size, side, 4, 512, 64), scheduled_rate(size, side, 8, 512, 64),
                         scheduled_rate(size, side, 8, 256, 128)};
  return *std::ranges::max_element(rates, {}, &Figure::median);
}
#else
std::optional<Figure> halide_rate(int /*size*/, int /*side*/) { return std::nullopt; }
#endif

}  // namespace cnum::bench
