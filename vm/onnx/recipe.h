// What a model computes from inputs of one size, in the back end's operations but still without arrays. Arithmetic and
// moves of known tensors are done at once, and leave no task.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "backends/ir/layers.h"
#include "backends/ir/tensor_operations.h"
#include "vm/onnx/tensor.h"

namespace cnum::onnx {

struct Feed {
  int input = 0;
};

struct Task {
  Dims dims;
  std::vector<Tensor> inputs;  // For the operation's arrays, in their order. Those of a cell function broadcast.
  std::variant<Feed, minivm::Opcode, Convolution, Pooling, Rearrangement, LineReduction, Resampling, Product> operation;
  // What its operator knows of a Rearrangement, for fusion.
  bool interleaves = false;              // Each cell comes from the same image and channel of some input.
  std::optional<Dims> zero_border = {};  // It only adds so many zeros above, to the left, below and to the right.
};

class Recipe {
 public:
  // As in a Rearrangement, but it may be empty.
  struct Piece {
    Tensor source;
    Dims sides;
    Walk from;
    Walk to;
  };

  // A small file must not ask for endless memory: all that is folded may have this many cells.
  explicit Recipe(Index allowance) : allowance_(allowance) {}

  // Throws Error if it, or an input, is empty or too large.
  Tensor add(Task task);

  Tensor apply(minivm::Opcode function, std::vector<Tensor> operands);
  // To a whole number it rounds towards zero.
  Tensor converted(Tensor tensor, Element element);

  Tensor rearrange(const Dims& dims, std::vector<Piece> pieces, std::optional<double> fill = {});
  Tensor view(const Tensor& source, const Dims& dims, Walk from);
  Tensor expanded(const Tensor& source, const Dims& dims);
  Tensor transposed(const Tensor& source, const Dims& order);
  Tensor resample(const Tensor& source, Index axis, Index taps, Dims places, std::vector<double> weights);
  // The slices at those places along the axis.
  Tensor pick(const Tensor& source, Index axis, const Dims& places);

  // Counts against the allowance, and throws Error past it.
  void spend(Index cells);

  Task& task_of(const Tensor& computed) { return tasks_[computed.task]; }
  // Each comes after those that it reads.
  std::vector<Task> take_tasks() { return std::move(tasks_); }

 private:
  std::vector<Task> tasks_;
  Index allowance_;
};

// Drops the axes of one cell and joins those that both walks cross evenly, so that runs are as long as can be.
Rearrangement::Piece simplified(const Dims& sides, const Walk& from, const Walk& to);

}  // namespace cnum::onnx
