#include "vm/onnx/network.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"
#include "backends/base/exact.h"
#include "vm/onnx/channels.h"
#include "vm/onnx/scheduler.h"
#include "vm/onnx/survey.h"

namespace cnum::onnx {
namespace {

constexpr std::size_t kMostPlans = 64;

// N x C x H x W, with leading sides of 1 dropped or added to give the declared number of axes.
Dims dims_for(const Shape& shape, const Input& input) {
  const Index count = std::max<Index>(shape.filters, 1);
  Dims dims{count, shape.channels / count, shape.height, shape.width};
  const std::size_t rank = input.dims ? std::min(input.dims->size(), kMaxRank) : dims.size();
  while (dims.size() > rank && dims.front() == 1) dims.erase(dims.begin());
  while (dims.size() < rank) dims.insert(dims.begin(), 1);
  return dims;
}

// A batch stays one, even if it has a single image.
Shape register_for(Dims dims, bool is_batch) {
  while (dims.size() > 4 && dims.front() == 1) dims.erase(dims.begin());
  const Index rank = std::ssize(dims);
  Shape shape = layout_of(dims);
  if (rank > 4 || (rank == 4 && is_batch)) shape.filters = cells_before(dims, rank - 3);
  return shape;
}

void check_integers(const Tensor& tensor, Precision precision) {
  if (!tensor.known || tensor.element != Element::whole) return;
  for (const double cell : *tensor.known) {
    check_unrounded(Precision::f64, cell, "an integer of the model");
    check_exact(precision, cell, "the model's integer");
  }
}

}  // namespace

Network::Network(Model model, const std::string& output, Backend& backend, Precision precision, bool any_size)
    : model_(part_for(std::move(model), output)), store_(backend, precision), any_size_(any_size) {
  if (model_.inputs.empty()) throw Error("the model's output depends on no input");
  if (model_.inputs.size() > 1) {
    std::vector<std::string> names;
    for (const Input& input : model_.inputs) names.push_back(input.name);
    throw Error(fmt::format("the model has the inputs {}, but NETWORK feeds only one", name_list(names)));
  }
}

const Plan& Network::plan_for(const Shape& input) {
  const auto known = std::ranges::find(plans_, input, &std::pair<Shape, Plan>::first);
  if (known != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, known);
  } else {
    // An array with four axes has the model's own order.
    const bool channels_last = input.filters == 0 && takes_channels_last(model_, input);
    const Dims dims =
        channels_last ? Dims{1, input.height, input.width, input.channels} : dims_for(input, model_.inputs.front());
    Lowered lowered = lower(model_, {&dims, 1}, {channels_last, any_size_});
    const Shape result = register_for(lowered.result.dims, input.filters != 0);
    check_integers(lowered.result, store_.precision());
    for (const Task& task : lowered.tasks) {
      for (const Tensor& operand : task.inputs) check_integers(operand, store_.precision());
    }
    computes_integers_ = !lowered.result.known && lowered.result.element == Element::whole;
    plans_.emplace_front(input, schedule(std::move(lowered), {&input, 1}, result, store_));
    if (plans_.size() > kMostPlans) plans_.pop_back();
  }
  return plans_.front().second;
}

ArrayPtr Network::run(const ArrayPtr& input) {
  Backend& backend = store_.backend();
  ArrayPtr output = plan_for(input->shape()).run(backend, {&input, 1});
  if (computes_integers_) {
    const Unaccounted check(backend.accountant());
    check_unrounded(output->precision(), largest(backend, output), "its integer output");
  }
  return output;
}

}  // namespace cnum::onnx
