#include "backends/cpu/shortcuts/tile_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/shortcuts/tile_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {

template <class Cell>
struct TileLoops {
  using Tile = TileCells<Cell>;
  using Vector = hn::Vec<CellTag<Cell>>;
  using Mask = hn::Mask<CellTag<Cell>>;

  static constexpr CellTag<Cell> kTag{};
  static constexpr Index kLanes = hn::MaxLanes(kTag);

  // Of one vector in each row; NaN where a cell is frozen.
  static HWY_INLINE void find_goals(const Tile& tile, Index col, Vector (&goals)[kTileHeight]) {
    CNUM_UNROLLED for (Index row = 0; row < kTileHeight; ++row) {
      goals[row] = hn::Load(kTag, tile.drive + row * kTileWidth + col);
    }
    for (const auto& [offset, value] : tile.feedback) {
      const Vector weight = hn::Set(kTag, value);
      const View<Cell> y = tile.output.moved(0, col + offset);
      CNUM_UNROLLED for (Index row = 0; row < kTileHeight; ++row) {
        goals[row] = hn::MulAdd(weight, hn::LoadU(kTag, y.row(row)), goals[row]);
      }
    }
  }

  static HWY_INLINE std::uint64_t bits_of(Mask mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(kTag, mask, bytes);
    return bytes[0] | bytes[1] << 8;
  }

  template <bool kHasFrozen>
  static HWY_INLINE CellSet relax_cells(const Tile tile, Cell decay, Cell* next_output) {
    CellSet restless;
    for (Index col = 0; col < kTileWidth; col += kLanes) {
      Vector goals[kTileHeight];
      find_goals(tile, col, goals);
      CNUM_UNROLLED for (Index row = 0; row < kTileHeight; ++row) {
        Cell* state = tile.state + row * kTileWidth + col;
        const Vector x = hn::Load(kTag, state);
        const Vector y = hn::Load(kTag, tile.output.row(row) + col);
        const Mask evolves = kHasFrozen ? hn::Eq(goals[row], goals[row]) : hn::FirstN(kTag, kLanes);
        const auto unless_frozen = [&](Vector value, Vector old)
                                       HWY_ATTR { return kHasFrozen ? hn::IfThenElse(evolves, value, old) : value; };
        const Vector next = relaxed(x, goals[row], hn::Set(kTag, decay));
        hn::Store(unless_frozen(next, x), kTag, state);
        hn::Store(unless_frozen(sat(next), y), kTag, next_output + row * tile.output.pitch + col);
        restless.add(row, col, bits_of(hn::Ne(unless_frozen(sat(goals[row]), y), y)));
      }
    }
    return restless;
  }

  static CellSet relax(const Tile& tile, Cell decay, Cell* next_output) {
    return tile.has_frozen ? relax_cells<true>(tile, decay, next_output) : relax_cells<false>(tile, decay, next_output);
  }

  static Cell speed(const Tile& tile) {
    Vector fastest = hn::Zero(kTag);
    for (Index col = 0; col < kTileWidth; col += kLanes) {
      Vector goals[kTileHeight];
      find_goals(tile, col, goals);
      for (Index row = 0; row < kTileHeight; ++row) {
        const Vector x = hn::Load(kTag, tile.state + row * kTileWidth + col);
        fastest = hn::Max(fastest, hn::IfThenElseZero(hn::Eq(goals[row], goals[row]), speed_of(x, goals[row], true)));
      }
    }
    return hn::GetLane(hn::MaxOfLanes(kTag, fastest));
  }
};

void install_tile_kernels(TileKernelTables& tables) {
  tables = {{TileLoops<float>::relax, TileLoops<float>::speed}, {TileLoops<double>::relax, TileLoops<double>::speed}};
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_tile_kernels);

TileKernelTables choose_tile_kernels() {
  TileKernelTables tables;
  HWY_DYNAMIC_DISPATCH(install_tile_kernels)(tables);
  return tables;
}

}  // namespace cnum::cpu
#endif
