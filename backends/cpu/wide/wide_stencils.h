// Takes wide stencils out of Maps and Steps, where a column and a row, or Fourier transforms, are cheaper than taps.
#pragma once

#include <list>
#include <map>

#include "backends/cpu/wide/fourier_sum.h"
#include "backends/cpu/wide/weights.h"
#include "backends/interface/backend.h"

namespace cnum::cpu::wide {

class WideStencils {
 public:
  // `backend` keeps HostArrays, and calls narrowed() on its Maps.
  WideStencils(Backend& backend, Workers& workers) : backend_(backend), workers_(workers) {}

  // A Map with the same cells, in which a wide stencil is already summed or is split; nothing if none gains by that.
  std::optional<Map> narrowed(const Map& map);

  // `plain`, except that a run goes through Maps where its stencils gain enough.
  Plan or_by_maps(const StepPtr& step, Plan plain);

  // Moves B * u into the bias, if B is wide.
  void sum_control(Gene& gene);

 private:
  // How one stencil is summed on images of one size: by its factors, in tiles, or with neither tap by tap.
  struct Way {
    Taps taps;
    Shape plane;
    Precision precision;
    bool is_periodic;
    double gain = 1;
    std::optional<Factors> factors;
    std::optional<Tiles> tiles;
    std::array<std::unique_ptr<FourierSum>, 2> sums;  // By precision.
  };

  std::shared_ptr<Way> way_for(const minivm::Stencil& stencil, const minivm::Parameters& parameters, const Shape& shape,
                               Precision precision, const Boundary& boundary);
  ArrayPtr summed(Way& way, const Map& map, minivm::NodeId operand, const std::map<minivm::NodeId, ArrayPtr>& stored);
  Map through_larger_image(const Map& map, const Margin& reach);

  Backend& backend_;
  Workers& workers_;
  FourierTables kernels_ = choose_fourier_kernels();
  std::list<std::shared_ptr<Way>> ways_;  // The last used is first.
};

}  // namespace cnum::cpu::wide
