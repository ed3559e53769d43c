// No model crashes: seeded damage to ONNX's test cases gives a result or an error. The tests have their full force in
// the build with sanitizers. CNUM_MUTATIONS asks for a longer run.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "tests/backends/dice.h"
#include "tests/onnx/cases.h"
#include "tests/support/scratch_folder.h"
#include "vm/onnx/side_file.h"
#include "vm/onnx/survey.h"

namespace cnum::test {
namespace {

using Tensors = std::map<std::string, onnx::Tensor>;

template <class List>
auto& any_in(List& list, Dice& dice) {
  return *std::next(list.begin(), dice.whole(0, static_cast<int>(list.size()) - 1));
}

double awkward_number(Dice& dice) {
  if (!dice.one_in(4)) return dice.whole(-2, 5);
  return dice.pick<double>({0.5, 1e-30, 0x1p30, -0x1p30, 0x1p31, 0x1p40, 0x1p63, -0x1p63, INFINITY, NAN});
}

void mutate_tensor(onnx::Tensor& tensor, Dice& dice) {
  std::vector<double> cells = *tensor.known;
  onnx::Dims dims = tensor.dims;
  if (!cells.empty() && !dice.one_in(3)) {
    any_in(cells, dice) = awkward_number(dice);
  } else {
    if (dims.empty() || dice.one_in(4)) dims.push_back(1);
    any_in(dims, dice) = dice.whole(0, 4);
    if (dice.one_in(4)) dims.pop_back();
    cells.resize(onnx::cells_of(dims), 1);
  }
  tensor = onnx::constant(dims, cells, tensor.element);
}

void mutate_model(onnx::Model& model, Tensors& inputs, Dice& dice) {
  onnx::Node& node = any_in(model.nodes, dice);
  const onnx::Node& donor = any_in(onnx_cases(), dice).model.nodes.front();
  const int choice = dice.whole(0, 11);
  if (choice < 4 && !node.attributes.empty()) {
    if (auto* tensor = std::get_if<onnx::Tensor>(&any_in(node.attributes, dice).second)) mutate_tensor(*tensor, dice);
  } else if (choice < 7 && !model.constants.empty()) {
    mutate_tensor(any_in(model.constants, dice).second, dice);
  } else if (choice < 8 && !model.inputs.empty() && inputs.contains(model.inputs.front().name)) {
    model.inputs.front().dims.reset();
    mutate_tensor(inputs.at(model.inputs.front().name), dice);
  } else if (choice < 9) {
    node.type = donor.type;
    node.attributes = donor.attributes;
  } else if (choice < 10) {
    for (const OnnxCase& other : onnx_cases()) {
      const onnx::Node& relative = other.model.nodes.front();
      if (relative.type != node.type || relative.attributes.empty() || !dice.one_in(4)) continue;
      node.attributes.insert(any_in(relative.attributes, dice));
    }
  } else if (choice < 11 && !node.inputs.empty()) {
    any_in(node.inputs, dice) = dice.pick<std::string>({"", node.inputs.front(), node.inputs.back(), node.outputs[0]});
  } else {
    model.opset = dice.whole(6, 23);
  }
}

// Whether it ran. What is sound but large is only lowered.
bool try_model(const onnx::Model& model, const Tensors& inputs, Backend& backend) {
  const onnx::Model part = onnx::part_for(model, model.outputs.empty() ? "" : model.outputs.back());
  if (!std::ranges::all_of(part.inputs, [&](const onnx::Input& input) { return inputs.contains(input.name); })) {
    return false;
  }
  const auto is_small = [](const onnx::Task& task) { return onnx::cells_of(task.dims) < 5000; };
  if (!std::ranges::all_of(lowered_for(part, inputs).tasks, is_small)) return false;
  evaluate(part, inputs, backend, Precision::f32);
  return true;
}

// Gives the share of the mutants that ran.
template <class Mutate>
double share_that_runs(Mutate mutate) {
  const char* asked = std::getenv("CNUM_MUTATIONS");
  const int count = asked != nullptr ? std::stoi(asked) : 3000;
  const std::array backends{backend_named("ref"), backend_named("cpu"), backend_named("cuda-emu")};
  int ran = 0;
  for (int seed = 0; seed < count; ++seed) {
    Dice dice(seed);
    const OnnxCase& one = any_in(onnx_cases(), dice);
    if (std::ranges::any_of(one.inputs, [](const auto& input) { return input.second.known->size() > 5000; })) continue;
    INFO("seed ", seed, ", from ", one.name);
    Tensors inputs = one.inputs;
    try {
      const onnx::Model model = mutate(one, inputs, dice);
      ran += try_model(model, inputs, *backends[seed % backends.size()]) ? 1 : 0;
    } catch (const Error&) {  // Any other exception fails the test.
    }
  }
  return static_cast<double>(ran) / count;
}

}  // namespace

TEST_CASE("models with mutated nodes and tensors run or are refused") {
  const double share = share_that_runs([](const OnnxCase& one, Tensors& inputs, Dice& dice) {
    onnx::Model model = one.with_constants(dice.pick({0, 1, 1, 2}));
    for (int edits = dice.whole(1, 3); edits > 0; --edits) mutate_model(model, inputs, dice);
    return model;
  });
  CHECK(share > 0.2);
  CHECK(share < 0.7);
}

TEST_CASE("files with mutated bytes run or are refused") {
  const double share = share_that_runs([](const OnnxCase& one, Tensors& /*inputs*/, Dice& dice) {
    std::string bytes = contents_of(one.folder / "model.onnx");
    any_in(bytes, dice) = static_cast<char>(dice.one_in(2) ? dice.whole(0, 255) : dice.whole(0, 4));
    return onnx::reader().model(bytes, onnx::side_files_in(one.folder));
  });
  CHECK(share > 0.05);
  CHECK(share < 0.7);
}

TEST_CASE("a file that is cut off anywhere is refused") {
  const auto one = std::ranges::find(onnx_cases(), "test_Conv2d_groups", &OnnxCase::name);
  REQUIRE(one != onnx_cases().end());
  const std::string bytes = contents_of(one->folder / "model.onnx");
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const char* cause = size == 0 ? "empty" : size == 1 ? "" : "cut off";
    CHECK_THROWS_WITH_AS(onnx::reader().model(bytes.substr(0, size), onnx::side_files_in(one->folder)),
                         doctest::Contains(cause), Error);
  }
}

}  // namespace cnum::test
