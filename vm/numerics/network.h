#pragma once

#include "backends/interface/backend.h"
#include "backends/ir/minivm_builder.h"

namespace cnum::numerics {

// A gene or dynamics on its back end, which can be started anew with another step, state or precision.
class Network {
 public:
  Network(Backend& backend, std::variant<Gene, Dynamics> equations)
      : backend_(backend), equations_(std::move(equations)), stored_precision_(stepping().precision) {}

  Backend& backend() const { return backend_; }
  // One of the two is null.
  const Gene* gene() const { return std::get_if<Gene>(&equations_); }
  const Dynamics* dynamics() const { return std::get_if<Dynamics>(&equations_); }
  Stepping& stepping() {
    return std::visit([](auto& own) -> Stepping& { return own.stepping; }, equations_);
  }
  const Stepping& stepping() const { return gene() != nullptr ? gene()->stepping : dynamics()->stepping; }
  // That of the call's results.
  Precision stored_precision() const { return stored_precision_; }
  int layer_count() const { return gene() != nullptr ? 1 : static_cast<int>(dynamics()->rates.results.size()); }

  std::unique_ptr<Run> start() const;
  // Where start() starts from.
  Arrays state() const;
  // Any layers after its own are ignored.
  void set_state(const Arrays& layers);
  bool is_single() const { return stepping().precision == Precision::f32 && (gene() == nullptr || !gene()->bits); }
  // Makes all its arrays f64.
  void widen();

  // For dynamics: the largest |x'| of each layer, in the cells that evolve.
  std::vector<double> speeds() const;
  // For dynamics: a Map of the builder's node, whose inputs are the network's. It is 0 in the cells that do not evolve.
  Map where_evolving(minivm::Builder& builder, minivm::NodeId node) const;

 private:
  Backend& backend_;
  std::variant<Gene, Dynamics> equations_;
  Precision stored_precision_;
};

}  // namespace cnum::numerics
