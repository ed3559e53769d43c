// Each of ONNX's test cases whose operators cnum knows either gives the stored answer, or is refused for a reason that
// docs/onnx.md lists.
#include <doctest/doctest.h>

#include <cmath>
#include <set>

#include "backends/base/error.h"
#include "tests/onnx/cases.h"
#include "vm/onnx/survey.h"

namespace cnum::test {
namespace {

struct Omission {
  std::string_view reason;
  std::vector<std::string_view> signs;  // The error holds one of them.
  int cases;
};

const std::vector<Omission> kOmissions{
    {"other types", {" inputs", " tensors", "no tensors", "Cast with to="}, 36},
    {"three dimensions", {" in 3 dimensions"}, 16},
    {"training", {"training"}, 8},
    {"indices and masks", {"output 2 of MaxPool", "output 2 of Dropout"}, 4},
    {"empty tensors", {"has no cells"}, 4},
    {"computed ranges", {"start must be constant"}, 1},
};

// ONNX's own tolerance, but that the stored sums of floats are not exact near 0 either.
bool is_close(double found, double expected, double scale) {
  if (!std::isfinite(expected)) return found == expected || (std::isnan(found) && std::isnan(expected));
  return std::abs(found - expected) <= 1e-3 * std::abs(expected) + 1e-7 * (1 + 4 * scale);
}

void check_outputs(const OnnxCase& one, std::size_t fed, Backend& backend, Precision precision) {
  for (std::size_t output = 0; output < one.model.outputs.size(); ++output) {
    INFO(one.name, ", output ", output, ", with ", fed, " inputs fed, on ", std::string(backend.name()));
    const onnx::Model part = onnx::part_for(one.with_constants(fed), one.model.outputs[output]);
    const onnx::Tensor found = evaluate(part, one.inputs, backend, precision);
    const onnx::Tensor expected = one.expected(output);
    CHECK(onnx::to_text(found.dims) == onnx::to_text(expected.dims));
    if (found.dims != expected.dims) continue;
    double scale = 0;
    for (const double cell : *expected.known) scale = std::max(scale, std::isfinite(cell) ? std::abs(cell) : 0);
    for (std::size_t cell = 0; cell < found.known->size(); ++cell) {
      const double wanted = (*expected.known)[cell];
      // Some cases of doubles are beyond floats.
      if (is_close((*found.known)[cell], round_to(precision, wanted), scale)) continue;
      FAIL_CHECK("cell ", cell, " is ", (*found.known)[cell], " and not ", wanted);
      break;
    }
  }
}

// Empty if all its outputs can be computed.
std::string refusal_of(const OnnxCase& one, std::size_t fed) {
  try {
    for (const std::string& output : one.model.outputs) {
      lowered_for(onnx::part_for(one.with_constants(fed), output), one.inputs);
    }
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

void check_conformance(std::string_view backend_name, Precision precision) {
  const std::unique_ptr<Backend> backend = backend_named(backend_name);
  for (const OnnxCase& one : onnx_cases()) {
    if (!refusal_of(one, 1).empty()) continue;
    const bool has_doubles = !one.inputs.empty() && one.inputs.begin()->second.element == onnx::Element::f64;
    // All folded, as in a real model, and with every operand computed.
    for (const std::size_t fed : std::set<std::size_t>{0, 1, one.model.inputs.size()}) {
      if (fed == 0 && backend_name != "ref") continue;  // Folding is the same for all.
      if (fed > 1 && refusal_of(one, fed).find("must be constant") != std::string::npos) continue;
      check_outputs(one, fed, *backend, has_doubles ? Precision::f64 : precision);
    }
  }
}

}  // namespace

TEST_CASE("the cases that are left out") {
  std::map<std::string_view, int> counts;
  int accepted = 0;
  for (const OnnxCase& one : onnx_cases()) {
    const std::string refusal = refusal_of(one, 1);
    const auto omission = std::ranges::find_if(kOmissions, [&](const Omission& candidate) {
      return std::ranges::any_of(candidate.signs, [&](auto sign) { return refusal.find(sign) != std::string::npos; });
    });
    if (refusal.empty()) {
      ++accepted;
    } else if (omission == kOmissions.end()) {
      FAIL_CHECK(one.name, ": ", refusal);
    } else {
      ++counts[omission->reason];
    }
  }
  CHECK(accepted == 622);
  for (const Omission& omission : kOmissions) {
    INFO(std::string(omission.reason));
    CHECK(counts[omission.reason] == omission.cases);
  }
}

TEST_CASE("conformance on ref") { check_conformance("ref", Precision::f32); }
TEST_CASE("conformance on cpu") { check_conformance("cpu", Precision::f32); }
TEST_CASE("conformance on mc, in doubles") { check_conformance("mc", Precision::f64); }
TEST_CASE("conformance on cuda-emu") { check_conformance("cuda-emu", Precision::f32); }

}  // namespace cnum::test
