#pragma once

#include <span>

#include "backends/interface/backend.h"
#include "vm/learning/space.h"

namespace cnum::learning {

// What a gene should do.
struct Lesson {
  Gene gene;  // Its z, A and B are those of each trial.
  std::int64_t steps = 0;
  ArrayPtr target;
};

struct Score {
  double error = HUGE_VAL;  // The mean of (y - target)^2; infinite if the gene diverges.
  // How deep in saturation the wrong cells lie, which the error cannot see. The sum of the two is Huber's loss of x.
  double depth = 0;
};

// Runs genes on a lesson. On a cluster, each rank has the whole lesson and takes a share of the trials.
class Objective {
 public:
  Objective(Backend& backend, Lesson lesson);

  std::vector<Score> scores(std::span<const Weights> trials);
  bool wants_black_and_white() const { return is_binary_; }
  // That of the first trial which this rank ran to its end.
  std::string_view path() const { return path_; }

 private:
  Score score(Backend& backend, const Weights& weights, std::string_view* path) const;

  Communicator& communicator_;
  Backend& backend_;
  Lesson lesson_;
  minivm::Program squared_error_;  // These two read y, the target and x.
  minivm::Program depth_;
  bool is_binary_;
  std::string_view path_;
};

}  // namespace cnum::learning
