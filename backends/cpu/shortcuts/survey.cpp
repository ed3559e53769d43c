#include "backends/cpu/shortcuts/survey.h"

#include <cmath>
#include <vector>

#include "backends/cpu/shortcuts/tile_grid.h"
#include "backends/cpu/transfer.h"

namespace cnum::cpu {
namespace {

constexpr Index kTilesPerSample = 16;
constexpr Index kLeastSamples = 8;
constexpr Index kMostSamples = 128;
// Its multiples fall evenly over [0, 1), and in step with no row of tiles.
constexpr double kGoldenFraction = 0.6180339887498949;
// Of y. The kernels round otherwise, and a cell that rests on a threshold for them must count as resting.
constexpr double kRoundingSlack = 1e-6;

// A copy of a field over one tile and as far around as some taps reach.
class Patch {
 public:
  Patch(const Field& field, const TileGrid& grid, TileGrid::Place tile, const Margin& reach = {})
      : area_(TileGrid::whole_area(tile).grown(reach)), cells_(area_.height() * area_.width()) {
    gather(field, tile.channel, grid.canvas, area_, View<double>{cells_.data(), area_.width()});
  }

  double at(Index row, Index col) const { return cells_[(row - area_.top) * area_.width() + col - area_.left]; }

 private:
  Rect area_;
  std::vector<double> cells_;
};

double sat(double x) { return std::clamp(x, -1.0, 1.0); }

bool rests(const Gene& gene, const Field& state, const TileGrid& grid, TileGrid::Place tile) {
  const Patch x(state, grid, tile, reach_of(gene.feedback));
  const Patch u(gene.input, grid, tile, reach_of(gene.control));
  const Patch bias(gene.bias, grid, tile);
  const Patch mask(gene.stepping.mask ? Field(gene.stepping.mask) : Field(1.0), grid, tile);
  const Rect area = grid.area(tile);
  for (Index row = area.top; row < area.bottom; ++row) {
    for (Index col = area.left; col < area.right; ++col) {
      double goal = gene.z + bias.at(row, col);
      for (const Tap& tap : gene.control) goal += tap.weight * u.at(row + tap.down, col + tap.right);
      for (const Tap& tap : gene.feedback) goal += tap.weight * sat(x.at(row + tap.down, col + tap.right));
      const double y = sat(x.at(row, col));
      if (mask.at(row, col) > 0 && !(std::abs(sat(goal) - y) <= kRoundingSlack * std::abs(y))) return false;
    }
  }
  return true;
}

}  // namespace

bool few_tiles_are_restless(const Gene& gene, const Field& state, double share) {
  const TileGrid grid(gene);
  const Index samples = std::clamp(grid.count() / kTilesPerSample, kLeastSamples, kMostSamples);
  Index restless = 0;
  for (Index sample = 1; sample <= samples; ++sample) {
    const double fraction = std::fmod(static_cast<double>(sample) * kGoldenFraction, 1);
    const auto number = static_cast<Index>(fraction * static_cast<double>(grid.count()));
    restless += rests(gene, state, grid, grid.place(number)) ? 0 : 1;
    if (static_cast<double>(restless) > share * static_cast<double>(samples)) return false;
  }
  return true;
}

}  // namespace cnum::cpu
