// A simulated machine: what its file says, and the programs that it runs.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "backends/ir/clock.h"
#include "backends/ir/hopfield.h"
#include "backends/ir/layers.h"
#include "backends/sim/specification.h"

namespace cnum::sim {

class Processor;

// In the order of cell_index(). Empty where a program only counts.
using Cells = std::vector<double>;

struct MatrixVector {
  Index rows = 1;
  Index depth = 1;
  std::function<double(Index row, Index k)> matrix;
  Cells vector;
  bool has_signs = false;  // The vector is +1 and -1.
};

struct StepState {
  const ir::Step& step;
  const ir::Parameters& parameters;
  const ir::Clock& clock;
  std::map<ir::FieldId, Cells> fields;  // The lasting ones.
};

// The general programs are in programs/. A machine overrides those for which it has better ones.
class Machine {
 public:
  explicit Machine(Specification specification) : specification_(std::move(specification)) {}
  virtual ~Machine() = default;

  const Specification& specification() const { return specification_; }

  // How to arrange the PEs for an image of that size.
  virtual Grid grid_for(Index /*height*/, Index /*width*/) const { return specification_.grid(); }

  // Whether its controller may copy a line word by word, where that beats moving it through the array.
  virtual bool spreads_by_controller() const { return false; }

  virtual Cells map(Processor& pe, const Map& operation) const;
  virtual double reduce(Processor& pe, const Map& operation, Reduction reduction) const;
  // Changes the layers of `state`.
  virtual void advance(Processor& pe, StepState& state, Index steps) const;
  // Whether any cell's result reaches `limit` in size. The measure excuses no cells.
  virtual bool reaches(Processor& pe, StepState& state, const ir::Measure& measure, double limit) const;

  virtual Cells multiply(Processor& pe, const MatrixVector& product) const;
  virtual Cells convolve(Processor& pe, const Convolution& layer, const ArrayPtr& input) const;
  // The whole matrix of a factored net.
  virtual Cells form_weights(Processor& pe, const ArrayPtr& factors, bool has_signs) const;
  virtual Cells recall(Processor& pe, const HopfieldRecall& recall, Index passes) const;

 private:
  Specification specification_;
};

}  // namespace cnum::sim
