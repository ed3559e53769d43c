// ONNX's own test cases, and the means to run a model of any number of inputs.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/interface/backend.h"
#include "vm/onnx/lowering.h"

namespace cnum::test {

struct OnnxCase {
  std::string name;
  std::filesystem::path folder;
  onnx::Model model;

  // The model with all but the first `fed` inputs as constants, which is how real models hold their weights.
  onnx::Model with_constants(std::size_t fed) const;
  onnx::Tensor expected(std::size_t output) const;

  std::map<std::string, onnx::Tensor> inputs;  // Those of a type that can be read.
};

// All whose operators cnum knows by name.
const std::vector<OnnxCase>& onnx_cases();

std::unique_ptr<Backend> backend_named(std::string_view name);

// `model` comes from part_for(), and its inputs are among `inputs`.
onnx::Lowered lowered_for(const onnx::Model& model, const std::map<std::string, onnx::Tensor>& inputs);
onnx::Tensor evaluate(const onnx::Model& model, const std::map<std::string, onnx::Tensor>& inputs, Backend& backend,
                      Precision precision);

}  // namespace cnum::test
