#include "tools/bench/plain.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace cnum::bench::plain {
namespace {

// A square of cells in a halo, which wrap() fills from the far sides.
template <class Cell>
struct Torus {
  // Cells are scattered from `low` to `high`.
  Torus(Index size, Index reach, double low, double high)
      : side(size), halo(reach), pitch(side + 2 * halo), cells(pitch * pitch) {
    std::uint32_t random = 1;
    for (Cell& cell : cells) {
      random = random * 1664525 + 1013904223;
      cell = static_cast<Cell>(low + (high - low) * 0x1p-32 * random);
    }
  }

  Cell* row(Index index) { return cells.data() + (index + halo) * pitch + halo; }
  double sum() const { return std::accumulate(cells.begin(), cells.begin() + 2 * pitch, 0.0); }

  void wrap() {
    for (Index i = 0; i < side; ++i) {
      std::copy_n(row(i) + side - halo, halo, row(i) - halo);
      std::copy_n(row(i), halo, row(i) + side);
    }
    std::copy_n(row(side - halo) - halo, halo * pitch, row(-halo) - halo);
    std::copy_n(row(0) - halo, halo * pitch, row(side) - halo);
  }

  Index side;
  Index halo;
  Index pitch;
  std::vector<Cell> cells;
};

float laplacian(const float* cell, Index pitch) { return cell[-pitch] + cell[-1] + cell[1] + cell[pitch] - 4 * *cell; }

// Each step sets a cell to rule(its address, the pitch, what it was a step earlier).
template <class Cell, class Rule>
double run_rule(Torus<Cell> now, Index steps, Rule rule) {
  Torus<Cell> other = now;
  const Index side = now.side;
  const Index pitch = now.pitch;
  for (; steps > 0; --steps, std::swap(now, other)) {
    now.wrap();
    for (Index i = 0; i < side; ++i) {
      const Cell* in = now.row(i);
      Cell* out = other.row(i);
#pragma GCC ivdep
      for (Index j = 0; j < side; ++j) out[j] = rule(in + j, pitch, out[j]);
    }
  }
  return now.sum();
}

}  // namespace

double gray_scott(Index side, Index steps) {
  Torus<float> u(side, 1, 0.4, 0.6);
  Torus<float> v(side, 1, 0.2, 0.3);
  Torus<float> next_u = u;
  Torus<float> next_v = v;
  for (; steps > 0; --steps, std::swap(u, next_u), std::swap(v, next_v)) {
    u.wrap();
    v.wrap();
    for (Index i = 0; i < side; ++i) {
      const float* a = u.row(i);
      const float* b = v.row(i);
      float* next_a = next_u.row(i);
      float* next_b = next_v.row(i);
#pragma GCC ivdep
      for (Index j = 0; j < side; ++j) {
        const float reaction = a[j] * b[j] * b[j];
        next_a[j] = a[j] + 0.16F * laplacian(a + j, u.pitch) - reaction + 0.035F * (1 - a[j]);
        next_b[j] = b[j] + 0.08F * laplacian(b + j, u.pitch) + reaction - 0.095F * b[j];
      }
    }
  }
  return u.sum();
}

double oscillators(Index side, Index steps) {
  return run_rule(Torus<float>(side, 1, -3, 3), steps, [](const float* x, Index pitch, float) {
    return *x +
           0.1F * (std::sin(x[-pitch] - *x) + std::sin(x[-1] - *x) + std::sin(x[1] - *x) + std::sin(x[pitch] - *x));
  });
}

double leapfrog(Index side, Index steps) {
  return run_rule(Torus<float>(side, 1, -1, 1), steps, [](const float* x, Index pitch, float before) {
    return 2 * *x - before + 0.2F * laplacian(x, pitch);
  });
}

double life(Index side, Index steps) {
  using Byte = std::uint8_t;
  return run_rule(Torus<Byte>(side, 1, 0, 2), steps, [](const Byte* x, Index pitch, Byte) {
    const Byte around =
        x[-pitch - 1] + x[-pitch] + x[-pitch + 1] + x[-1] + x[1] + x[pitch - 1] + x[pitch] + x[pitch + 1];
    return static_cast<Byte>((around | *x) == 3);
  });
}

double lenia(Index radius, Index side, Index steps) {
  Torus<float> now(side, radius, 0, 0.3);
  Torus<float> next = now;
  std::vector<std::pair<Index, float>> taps;
  float total = 0;
  for (Index down = -radius; down <= radius; ++down) {
    for (Index right = -radius; right <= radius; ++right) {
      const double distance = std::hypot(down, right) / static_cast<double>(radius);
      if (distance >= 1) continue;
      total += taps.emplace_back(down * now.pitch + right, std::exp(-std::pow((distance - 0.5) / 0.15, 2) / 2)).second;
    }
  }
  for (; steps > 0; --steps, std::swap(now, next)) {
    now.wrap();
    for (Index i = 0; i < side; ++i) {
      const float* in = now.row(i);
      float* out = next.row(i);
      std::fill_n(out, side, 0.0F);
      for (const auto& tap : taps) {
        const auto [offset, weight] = tap;  // A copy, which the stores cannot change.
#pragma GCC ivdep
        for (Index j = 0; j < side; ++j) out[j] += weight * in[j + offset];
      }
#pragma GCC ivdep
      for (Index j = 0; j < side; ++j) {
        const float miss = (out[j] / total - 0.15F) / 0.05F;
        out[j] = std::clamp(in[j] + 0.1F * (2 * std::exp(-miss * miss / 2) - 1), 0.0F, 1.0F);
      }
    }
  }
  return now.sum();
}

double arithmetic(Index rounds) {
  double sum = 0;
  for (Index i = 0; i < rounds; ++i) sum += std::fmod(static_cast<double>(i) * 2, 7);
  return sum;
}

}  // namespace cnum::bench::plain
