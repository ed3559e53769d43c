#include "vm/onnx/fusion.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cnum::onnx {
namespace {

using minivm::Opcode;

std::vector<int> reader_counts(const Lowered& lowered) {
  std::vector<int> counts(lowered.tasks.size());
  if (!lowered.result.known) ++counts[lowered.result.task];
  for (std::size_t i = counts.size(); i-- > 0;) {
    if (counts[i] == 0) continue;
    for (const Tensor& input : lowered.tasks[i].inputs) {
      if (!input.known) ++counts[input.task];
    }
  }
  return counts;
}

// Whether a constant that broadcasts to `dims` varies only along the channels.
bool is_by_channel(const Tensor& tensor, const Dims& dims) {
  const Index axis = tensor.rank() - std::ssize(dims) + 1;
  return dims.size() >= 2 && axis >= 0 && tensor.dims[axis] == dims[1] && cells_of(tensor.dims) == dims[1];
}

// A cell function of one computed tensor, and perhaps a constant.
struct Tail {
  Opcode function;
  Tensor subject;
  const Tensor* constant = nullptr;
  bool constant_is_first = false;

  Activation activation() const {
    if (function == Opcode::sigmoid) return Activation::sigmoid;
    if (function == Opcode::tanh) return Activation::tanh;
    const bool rectifies = function == Opcode::max && is_uniform(*constant) && constant->known->front() == 0;
    return rectifies ? Activation::relu : Activation::none;
  }

  bool is_affine() const {
    const bool divides = function == Opcode::divide && !constant_is_first;
    if (!divides && function != Opcode::multiply && function != Opcode::add && function != Opcode::subtract) {
      return false;
    }
    return (is_uniform(*constant) || is_by_channel(*constant, subject.dims)) &&
           std::ranges::all_of(*constant->known, [&](double c) { return std::isfinite(divides ? 1 / c : c); });
  }

  void fold_into(Convolution& layer) const {
    const Index each = std::ssize(layer.weights) / layer.outputs;
    const bool uniform = is_uniform(*constant);
    for (Index output = 0; output < layer.outputs; ++output) {
      const double c = (*constant->known)[uniform ? 0 : output];
      double& bias = layer.bias[output];
      bias = constant_is_first ? minivm::apply(function, c, bias) : minivm::apply(function, bias, c);
      if (function == Opcode::add || (function == Opcode::subtract && !constant_is_first)) continue;
      const double factor = function == Opcode::multiply ? c : function == Opcode::divide ? 1 / c : -1;
      for (double& weight : std::span(layer.weights).subspan(output * each, each)) weight *= factor;
    }
  }
};

std::optional<Tail> tail_of(const Task& task) {
  const auto* function = std::get_if<Opcode>(&task.operation);
  if (function == nullptr || task.inputs.size() > 2) return std::nullopt;
  const bool constant_is_first = task.inputs.front().known != nullptr;
  const Tensor& subject = task.inputs[constant_is_first ? 1 : 0];
  const Tensor* constant = task.inputs.size() == 2 ? &task.inputs[constant_is_first ? 0 : 1] : nullptr;
  if ((constant != nullptr && !constant->known) || subject.dims != task.dims) return std::nullopt;
  return Tail{*function, subject, constant, constant_is_first};
}

// The tasks that make all cells of a tensor, and nothing else.
std::vector<int> makers_of(const Tensor& tensor, const std::vector<Task>& tasks, const std::vector<int>& readers) {
  if (readers[tensor.task] != 1) return {};
  const Task& task = tasks[tensor.task];
  if (!task.interleaves || !std::holds_alternative<Rearrangement>(task.operation)) return {tensor.task};
  std::vector<int> makers;
  for (const Tensor& input : task.inputs) makers.push_back(input.task);
  return makers;
}

// Changes the makers, if they are layers that can do the tail's work. Several are the phases of a ConvTranspose, and
// so are alike in that.
bool absorb(const Tail& tail, const std::vector<int>& makers, std::vector<Task>& tasks) {
  if (makers.empty()) return false;
  const Task& first = tasks[makers.front()];
  const auto* sample = std::get_if<Convolution>(&first.operation);
  if (sample == nullptr || sample->activation != Activation::none) return false;
  const Activation activation = tail.activation();
  if (activation == Activation::none) {
    if (!tail.is_affine()) return false;
    // A Reshape between them may have made other channels.
    const Dims& dims = tail.subject.dims;
    if (!is_uniform(*tail.constant) && (dims[0] != first.dims[0] || dims[1] != first.dims[1])) return false;
  }
  for (const int maker : makers) {
    auto& layer = std::get<Convolution>(tasks[maker].operation);
    layer.activation = activation;
    if (activation == Activation::none) tail.fold_into(layer);
  }
  return true;
}

// Has a convolution pad for itself, where a Pad of zeros comes before it. Models from TensorFlow do that.
void absorb_border(Task& task, const std::vector<Task>& tasks) {
  constexpr Index kWidest = 64;
  auto* layer = std::get_if<Convolution>(&task.operation);
  if (layer == nullptr || task.inputs.front().known) return;
  const Task& pad = tasks[task.inputs.front().task];
  if (!pad.zero_border || pad.dims != task.inputs.front().dims || std::ranges::max(*pad.zero_border) > kWidest) return;
  const Dims& border = *pad.zero_border;
  layer->rows.before += border[0];
  layer->cols.before += border[1];
  layer->rows.after += border[2];
  layer->cols.after += border[3];
  task.inputs = pad.inputs;
}

// A Map would need the constants spread over a whole image. A depthwise layer of 1 x 1 does not, and takes in the rest
// of a BatchNormalization and its Relu.
std::optional<Task> as_depthwise(const Tail& tail) {
  const Dims& dims = tail.subject.dims;
  if (dims.size() != 4 || dims[2] * dims[3] == 1 || !tail.is_affine() || is_uniform(*tail.constant)) return {};
  Convolution layer{.inputs = dims[1],
                    .outputs = dims[1],
                    .groups = dims[1],
                    .weights = std::vector(dims[1], 1.0),
                    .bias = std::vector(dims[1], 0.0)};
  tail.fold_into(layer);
  return Task{dims, {tail.subject}, std::move(layer)};
}

}  // namespace

void fuse_layers(Lowered& lowered) {
  for (Task& task : lowered.tasks) absorb_border(task, lowered.tasks);
  const std::vector<int> readers = reader_counts(lowered);
  for (std::size_t i = 0; i < readers.size(); ++i) {
    Task& task = lowered.tasks[i];
    const std::optional<Tail> tail = readers[i] > 0 ? tail_of(task) : std::nullopt;
    if (!tail) continue;
    if (absorb(*tail, makers_of(tail->subject, lowered.tasks, readers), lowered.tasks)) {
      task = std::exchange(lowered.tasks[tail->subject.task], {});
    } else if (std::optional<Task> layer = as_depthwise(*tail)) {
      task = std::move(*layer);
    }
  }
}

std::vector<int> passes_of(const Lowered& lowered) {
  const std::vector<Task>& tasks = lowered.tasks;
  std::vector<int> passes(tasks.size(), kUnread);
  if (!lowered.result.known) passes[lowered.result.task] = lowered.result.task;
  for (std::size_t i = tasks.size(); i-- > 0;) {
    if (passes[i] == kUnread) continue;
    for (const Tensor& input : tasks[i].inputs) {
      if (input.known) continue;
      const bool joins = std::holds_alternative<Opcode>(tasks[i].operation) &&
                         std::holds_alternative<Opcode>(tasks[input.task].operation) &&
                         cells_of(input.dims) == cells_of(tasks[i].dims);
      int& pass = passes[input.task];
      pass = joins && (pass == kUnread || pass == passes[i]) ? passes[i] : input.task;
    }
  }
  return passes;
}

}  // namespace cnum::onnx
