// The .tem files of the CANDY and MatCNN template libraries.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "backends/base/boundary.h"
#include "backends/ir/taps.h"
#include "grammar/syntax.h"

namespace cnum::tem {

struct Function {
  bool has_lines = false;                     // Else steps.
  std::vector<std::array<double, 2>> points;  // In rising x.
};

// An entry of a matrix that names a function.
struct Entry {
  int down = 0;
  int right = 0;
  char function = 0;
  bool takes_difference = false;
  syntax::Position position;
};

// What one keyword adds to a layer's rate.
struct Part {
  std::string keyword;
  int layer = 0;  // These two count from 0.
  int from = 0;
  char source = 0;  // 'u' or 'y'; 0 for `current` and `nonlin_d`.
  double delay = 0;
  Matrix weights;  // The entries that are numbers.
  std::vector<Entry> entries;
  std::string differences;  // Of `nonlin_d`: the letters P and Q, and perhaps R and S.
};

struct Stage {
  double time = 0;  // 0 if the file has no sequence.
  std::vector<std::shared_ptr<const Part>> parts;
};

// Stages from `first` to before `end`.
struct Loop {
  std::size_t first = 0;
  std::size_t end = 0;
  double times = 1;
  double round_time = 0;  // With the loops within it.
};

struct File {
  int layers = 1;
  std::vector<Stage> stages;
  std::vector<Loop> loops;  // Each comes before those within it and those after it.
  double time = 0;          // Of the whole sequence.
  std::map<char, Function> functions;

  // From the header's comments.
  std::optional<Boundary> boundary;
  bool is_discrete = false;

  // Whether it has one layer and one stage, and no function or delay.
  bool is_linear() const;
};

// Throws syntax::Fault.
File parse(std::string_view text);

}  // namespace cnum::tem
