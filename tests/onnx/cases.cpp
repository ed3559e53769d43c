#include "tests/onnx/cases.h"

#include <algorithm>
#include <set>

#include "backends/registry.h"
#include "tests/support/scratch_folder.h"
#include "vm/onnx/operators/operators.h"
#include "vm/onnx/scheduler.h"
#include "vm/onnx/side_file.h"

namespace cnum::test {
namespace {

onnx::Tensor stored_tensor(const std::filesystem::path& folder, const std::string& role, std::size_t number) {
  return onnx::reader().tensor(contents_of(folder / "test_data_set_0" / (role + std::to_string(number) + ".pb")),
                               onnx::side_files_in(folder));
}

// Cases whose stored data is wrong.
const std::set<std::string> kWrongCases{
    // They align the corners to the new length before it is rounded, and so miss the last one.
    "test_resize_downsample_scales_cubic_align_corners", "test_resize_downsample_scales_linear_align_corners",
    // They store bfloat16 as uint16.
    "test_cast_BFLOAT16_to_FLOAT", "test_cast_FLOAT_to_BFLOAT16", "test_castlike_BFLOAT16_to_FLOAT",
    "test_castlike_BFLOAT16_to_FLOAT_expanded", "test_castlike_FLOAT_to_BFLOAT16",
    "test_castlike_FLOAT_to_BFLOAT16_expanded"};

// The cases also give whole numbers as inputs. Those can be read, and so can be constants.
bool is_readable(const onnx::Model& model, const std::string& input) {
  const auto found = model.unsupported.find(input);
  if (found == model.unsupported.end()) return true;
  const std::string& kind = found->second.kind;
  return kind == "int64 inputs" || kind == "int32 inputs" || kind == "bool inputs";
}

}  // namespace

onnx::Model OnnxCase::with_constants(std::size_t fed) const {
  onnx::Model result = model;
  result.inputs.clear();
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    const std::string& input = model.inputs[i].name;
    if (inputs.contains(input) && (i >= fed || model.unsupported.contains(input))) {
      result.constants[input] = inputs.at(input);
      result.unsupported.erase(input);
    } else {
      result.inputs.push_back(model.inputs[i]);
    }
  }
  return result;
}

onnx::Tensor OnnxCase::expected(std::size_t output) const { return stored_tensor(folder, "output_", output); }

const std::vector<OnnxCase>& onnx_cases() {
  static const std::vector<OnnxCase> all = [] {
    std::vector<OnnxCase> cases;
    for (const char* suite : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
      for (const auto& entry :
           std::filesystem::directory_iterator(std::filesystem::path(CNUM_ONNX_TEST_DATA) / suite)) {
        OnnxCase one{entry.path().filename().string(), entry.path(), onnx::read_model(entry.path() / "model.onnx")};
        const auto is_known = [](const onnx::Node& node) { return onnx::find_operator(node.type) != nullptr; };
        if (kWrongCases.contains(one.name) || !std::ranges::all_of(one.model.nodes, is_known)) continue;
        for (std::size_t i = 0; i < one.model.inputs.size(); ++i) {
          const std::string& input = one.model.inputs[i].name;
          if (is_readable(one.model, input)) one.inputs[input] = stored_tensor(one.folder, "input_", i);
        }
        cases.push_back(std::move(one));
      }
    }
    std::ranges::sort(cases, {}, &OnnxCase::folder);
    return cases;
  }();
  return all;
}

std::unique_ptr<Backend> backend_named(std::string_view name) {
  return std::ranges::find(backends(), name, &BackendEntry::name)->make({});
}

onnx::Lowered lowered_for(const onnx::Model& model, const std::map<std::string, onnx::Tensor>& inputs) {
  std::vector<onnx::Dims> dims;
  for (const onnx::Input& input : model.inputs) dims.push_back(inputs.at(input.name).dims);
  return onnx::lower(model, dims);
}

onnx::Tensor evaluate(const onnx::Model& model, const std::map<std::string, onnx::Tensor>& inputs, Backend& backend,
                      Precision precision) {
  onnx::Lowered lowered = lowered_for(model, inputs);
  const onnx::Dims dims = lowered.result.dims;
  onnx::Store store(backend, precision);
  std::vector<Shape> shapes;
  std::vector<ArrayPtr> arrays;
  for (const onnx::Input& input : model.inputs) {
    shapes.push_back(onnx::layout_of(inputs.at(input.name).dims));
    arrays.push_back(store.array(inputs.at(input.name), shapes.back()));
  }
  const onnx::Plan plan = onnx::schedule(std::move(lowered), shapes, onnx::layout_of(dims), store);
  return onnx::constant(dims, read_cells(*plan.run(backend, arrays)));
}

}  // namespace cnum::test
