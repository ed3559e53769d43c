#pragma once

#include <span>

#include "backends/interface/backend.h"
#include "vm/learning/space.h"
#include "vm/numerics/gene_spectrum.h"

namespace cnum::learning {

// What a gene should do.
struct Lesson {
  Gene gene;  // Its z, A and B are those of each trial.
  double time = 0;
  std::optional<double> dt;  // If none is given, each trial has the step that a call of it would.
  ArrayPtr target;
};

struct Score {
  double error = HUGE_VAL;  // The mean of (y - target)^2; huge or infinite if the gene is unstable.
  // How deep in saturation the wrong cells lie, which the error cannot see. The sum of the two is Huber's loss of x.
  double depth = 0;
  double steps = 0;
};

// Runs genes on a lesson. On a cluster, each rank has the whole lesson and takes a share of the trials.
class Objective {
 public:
  Objective(Backend& backend, Lesson lesson);

  std::vector<Score> scores(std::span<const Weights> trials);
  bool wants_black_and_white() const { return is_binary_; }
  double dt_for(const Weights& weights) const;
  std::int64_t steps_taken() const { return steps_taken_; }
  // That of the first trial which this rank ran to its end.
  std::string_view path() const { return path_; }

 private:
  Score score(Backend& backend, const Weights& weights, std::string_view* path) const;

  Communicator& communicator_;
  Backend& backend_;
  Lesson lesson_;
  numerics::GeneSpectrum spectrum_{lesson_.gene.output};
  // A gene that does its job only by the instability of a given dt would fail at any other, and on a chip. So the
  // search avoids those, unless it starts from one.
  bool avoids_instability_ = false;
  std::int64_t steps_taken_ = 0;
  minivm::Program squared_error_;  // These two read y, the target and x.
  minivm::Program depth_;
  bool is_binary_;
  std::string_view path_;
};

}  // namespace cnum::learning
