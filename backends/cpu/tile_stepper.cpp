#include "backends/cpu/tile_stepper.h"

#include "backends/cpu/flush_denormals.h"
#include "backends/cpu/transfer.h"

namespace cnum::cpu {

template <class Cell>
TileStepper<Cell>::TileStepper(const Scheme& scheme, const Kernels<Cell>& kernels)
    : scheme_(scheme), kernels_(kernels) {
  const int parities = std::ranges::is_sorted(scheme.partners) ? 1 : 2;
  period_ = parities * scheme.stages.size();
  levels_.reserve(period_ + 1);
  for (int parity = 0; parity < parities; ++parity) {
    for (const PlaneStage& stage : scheme.stages) add_level(stage, parity);
  }
  if (scheme.prologue) add_level(*scheme.prologue, 0);
}

template <class Cell>
void TileStepper<Cell>::add_level(const PlaneStage& stage, int parity) {
  levels_.push_back({stage, parity, {stage.routine, kernels_, scheme_.canvas}});
}

template <class Cell>
bool TileStepper<Cell>::run(const Pass& pass, Index channel, const Rect& tile) {
  const Margin reach = scheme_.reach;
  const Rect domain = pass.tiling.domain;
  const Index lag = std::max(reach.up, reach.down);
  const Index levels = pass.steps * std::ssize(scheme_.stages);
  const Rect loaded = tile.grown(reach, levels).within(domain.grown(reach));
  const Buffer planes = lay_out(pass.tiling, loaded);
  for (Level& level : levels_) level.interpreter.set_parameters(pass.operands.parameters);
  if (!pass.varying.empty()) parameters_.assign(pass.operands.parameters.begin(), pass.operands.parameters.end());
  bool is_finite = true;

  std::optional<FlushDenormals> flush;
  if (!scheme_.is_exact) flush.emplace();
  for (Index top = loaded.top; top - lag * levels < tile.bottom; top += pass.tiling.band) {
    const Rect band{top, top + pass.tiling.band, loaded.left, loaded.right};
    // With the image's last row, the prologue fills the whole halo below it.
    const Index room_to = band.bottom < domain.bottom ? std::min(band.bottom, loaded.bottom) : loaded.bottom;
    if (room_to > held_.bottom) slide(top - lag * levels - reach.up, top);
    load(pass, channel, band.within(loaded));
    if (scheme_.prologue && levels > 0) run_level(levels_.back(), band.within(loaded), domain);
    expect(pass, channel, band.moved(pass.tiling.band, 0).within(loaded), band.moved(-lag * levels, 0).within(tile));
    std::size_t next = 0;
    for (Index level = 1; level <= levels; ++level) {
      if (!pass.varying.empty()) {
        const Index count = std::ssize(pass.varying) / pass.steps;
        const Index step = (level - 1) / std::ssize(scheme_.stages);
        std::copy_n(&pass.varying[step * count], count, &parameters_[pass.first_varying]);
        levels_[next].interpreter.set_parameters(parameters_);
      }
      run_level(levels_[next], band.moved(-lag * level, 0).within(tile.grown(reach, levels - level)), domain);
      if (++next == period_) next = 0;
    }
    is_finite &= store(pass, channel, band.moved(-lag * levels, 0).within(tile));
  }
  return is_finite;
}

template <class Cell>
Buffer TileStepper<Cell>::lay_out(const Tiling& tiling, const Rect& loaded) {
  // Planes start a quarter of a page apart, or processors would take loads from one for loads after stores to another.
  constexpr Index kPageCells = 4096 / sizeof(Cell);
  plane_cells_ = round_up(tiling.plane_rows * tiling.pitch, kPageCells) + kPageCells / 4;
  const std::size_t bytes = (scheme_.planes() * plane_cells_ + kGroupRows * tiling.pitch) * sizeof(Cell);
  Buffer planes(bytes, {tiling.plane_rows, tiling.pitch, scheme_.planes()});
  first_plane_ = {planes.cells<Cell>(), tiling.pitch};
  held_ = loaded;
  held_.left = align_down(loaded.left, kMaxVectorBytes / Index{sizeof(Cell)});
  held_.bottom = held_.top + tiling.plane_rows;
  aim();
  return planes;
}

template <class Cell>
void TileStepper<Cell>::slide(Index top, Index bottom) {
  for (int plane = 0; plane < scheme_.planes(); ++plane) {
    const View<Cell> cells = view(plane, held_);
    std::copy(cells.row(top - held_.top), cells.row(bottom - held_.top), cells.origin);
  }
  held_ = held_.moved(top - held_.top, 0);
  aim();
}

template <class Cell>
void TileStepper<Cell>::aim() {
  for (auto& [stage, parity, interpreter] : levels_) {
    loads_.clear();
    for (const Load& load : stage.routine.loads) {
      loads_.push_back(view(scheme_.plane_at(parity, load.input), held_.moved(load.down, load.right)));
    }
    outputs_.clear();
    for (const PlaneStage::Output& output : stage.outputs) {
      outputs_.push_back(view(scheme_.plane_at(parity, output.plane), held_));
    }
    interpreter.aim(held_, loads_, outputs_);
  }
}

template <class Cell>
View<Cell> TileStepper<Cell>::view(int plane, const Rect& area) const {
  return first_plane_.moved(area.top - held_.top, plane * plane_cells_ + area.left - held_.left);
}

template <class Cell>
void TileStepper<Cell>::load(const Pass& pass, Index channel, const Rect& area) {
  if (area.empty()) return;
  int plane = 0;
  for (const ir::FieldId field : scheme_.loaded)
    gather(pass.operands.inputs[field], channel, scheme_.canvas, area, view(plane++, area));
}

template <class Cell>
void TileStepper<Cell>::expect(const Pass& pass, Index channel, const Rect& loaded, const Rect& stored) {
  expected_rows_.clear();
  const Canvas& canvas = scheme_.canvas;
  if (pass.tiling.band >= held_.height() || canvas.transposed) return;
  const auto expect_rows = [&](const HostArray& array, const Rect& area) {
    for (Index row = area.top; row < area.bottom; ++row) {
      expected_rows_.push_back(array.channel<Cell>(channel) + row * canvas.width + area.left);
    }
  };
  for (const ir::FieldId field : scheme_.loaded) {
    const auto* array = std::get_if<ArrayPtr>(&pass.operands.inputs[field]);
    if (array != nullptr) expect_rows(HostArray::of(*array), loaded.within(canvas.area()));
  }
  for (const std::shared_ptr<HostArray>& result : pass.results) expect_rows(*result, stored);
}

template <class Cell>
[[gnu::always_inline]] inline void TileStepper<Cell>::run_level(Level& level, Rect area, const Rect& domain) {
  area = area.within(domain);
  if (area.empty()) return;
  area.left = align_down(area.left, kernels_.lanes);  // The cells that this adds are no longer needed.
  level.interpreter.run(area, expected_rows_.empty() ? nullptr : expected_rows_.back());
  if (!expected_rows_.empty()) expected_rows_.pop_back();
  // A mirror shows several rows, which may come in different bands. So each of those bands fills the halo anew.
  if (area.top < domain.top + scheme_.reach.up) area.top = std::max(domain.top, held_.top);
  if (area.top == domain.top || area.bottom == domain.bottom || area.left == domain.left ||
      area.right == domain.right) {
    fill_halos(level, area, domain);
  }
}

template <class Cell>
void TileStepper<Cell>::fill_halos(const Level& level, const Rect& area, const Rect& domain) {
  const Margin& reach = scheme_.reach;
  const Margin halo{area.top == domain.top ? reach.up : 0, area.bottom == domain.bottom ? reach.down : 0,
                    area.left == domain.left ? reach.left : 0, area.right == domain.right ? reach.right : 0};
  for (const auto& [plane, has_halo] : level.stage.outputs) {
    if (!has_halo) continue;
    fill_halo(view(scheme_.plane_at(level.parity, plane), area), area, area.grown(halo).within(held_), scheme_.canvas);
  }
}

template <class Cell>
bool TileStepper<Cell>::store(const Pass& pass, Index channel, const Rect& area) {
  bool is_finite = true;
  for (int layer = 0; layer < std::ssize(pass.results) && !area.empty(); ++layer) {
    const View<Cell> state = view(scheme_.plane_at(pass.steps, layer), area);
    is_finite &= !pass.checks_finite || kernels_.all_finite(state, area.height(), area.width());
    scatter(state, scheme_.canvas, area, *pass.results[layer], channel);
  }
  return is_finite;
}

template class TileStepper<float>;
template class TileStepper<double>;

}  // namespace cnum::cpu
