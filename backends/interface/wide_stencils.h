// Takes wide stencils out of Maps and Steps, where a column and a row, or Fourier transforms, are cheaper than taps.
#pragma once

#include <list>
#include <map>

#include "backends/interface/backend.h"
#include "backends/ir/weights.h"

namespace cnum {

// A back end has faster ways than tap by tap for such a graph, which round differently. So it is never joined to
// another.
bool has_wide_stencil(const minivm::Graph& graph);

// Whether the length has no prime factor above 5, as a fast transform wants.
bool is_smooth(Index length);

// One stencil by Fourier transforms, on images of one size and precision. NaN and infinity reach only the cells that
// read them, a neighbourhood of zeros gives zero, and sums of small whole numbers are exact.
class FourierSum {
 public:
  virtual ~FourierSum() = default;

  // For one channel, in the multiply-adds of a sum tap by tap.
  virtual double cost() const = 0;
  // The size of the spectrum that it keeps once it has been used.
  virtual Index kept_cells() const = 0;
  // `operand` has that size and precision. The result may have a finer one.
  virtual ArrayPtr of(const ArrayPtr& operand, const Boundary& boundary) = 0;
};

class WideStencils {
 public:
  // `backend` calls narrowed() on its Maps. Spectra are kept between calls, up to about that many cells.
  WideStencils(Backend& backend, Index most_kept_cells) : backend_(backend), most_kept_cells_(most_kept_cells) {}
  virtual ~WideStencils() = default;

  // A Map with the same cells, in which a wide stencil is already summed or is split; nothing if none gains by that.
  std::optional<Map> narrowed(const Map& map);

  // `plain`, except that a run goes through Maps where its stencils gain enough.
  Plan or_by_maps(const StepPtr& step, Plan plain);

  // Moves B * u into the bias, if B is wide.
  void sum_control(Gene& gene);

 protected:
  Backend& backend() const { return backend_; }

 private:
  // How one stencil is summed on images of one size: by its factors, by transforms, or with neither tap by tap.
  struct Way {
    Taps taps;
    Shape plane;
    Precision precision;
    bool is_periodic;
    double gain = 1;
    std::optional<Factors> factors;
    std::unique_ptr<FourierSum> fourier;
  };

  // Null unless it costs less than `limit`. The weights are finite, and in reading order.
  virtual std::unique_ptr<FourierSum> fourier_sum(const Taps& taps, const Shape& plane, Precision precision,
                                                  bool is_periodic, double limit) = 0;
  // The array with a margin of what the boundary puts around it.
  virtual ArrayPtr padded(const ArrayPtr& array, const Boundary& boundary, const Margin& margin,
                          Precision precision) = 0;
  // Whether the plain plan for the step has its own sums by a column and a row.
  virtual bool splits_stencils(const ir::Step& /*step*/) const { return false; }

  std::shared_ptr<Way> way_for(const minivm::Stencil& stencil, const minivm::Parameters& parameters, const Shape& shape,
                               Precision precision, const Boundary& boundary);
  ArrayPtr summed(const Way& way, const Map& map, minivm::NodeId operand,
                  const std::map<minivm::NodeId, ArrayPtr>& stored);
  Map through_larger_image(const Map& map, const Margin& reach);

  Backend& backend_;
  Index most_kept_cells_;
  std::list<std::shared_ptr<Way>> ways_;  // The last used is first.
};

}  // namespace cnum
