#include "vm/onnx/ties.h"

#include <algorithm>
#include <cstdlib>

namespace cnum::onnx {
namespace {

// Of a tensor's sides, or of a list of bounds, at the two sizes.
struct Change {
  Dims before;
  Dims after;

  bool at(std::size_t i) const { return before[i] != after[i]; }
};

// A Slice follows the size if its lower bound counts from the start and its upper bound from the end, or if they are
// computed from the size.
bool slice_is_tied(const Invocation& declared, const Invocation& larger, const Change& input) {
  const Change starts{declared.wholes("starts", 1), larger.wholes("starts", 1)};
  const Change ends{declared.wholes("ends", 2), larger.wholes("ends", 2)};
  const std::size_t count = starts.before.size();
  if (starts.after.size() != count) return true;
  const Dims axes = declared.optional_wholes("axes", 3).value_or(first_axes(std::ssize(starts.before)));
  const Dims steps = declared.optional_wholes("steps", 4).value_or(Dims(count, 1));
  for (std::size_t i = 0; i < count; ++i) {
    if (!input.at(checked_axis(axes[i], std::ssize(input.before)))) continue;
    const Change& lower = steps[i] > 0 ? starts : ends;
    const Change& upper = steps[i] > 0 ? ends : starts;
    const auto is_fixed = [i](const Change& bound) { return !bound.at(i) && std::abs(bound.before[i]) < kMaxSide; };
    if ((is_fixed(lower) && lower.before[i] < 0) || (is_fixed(upper) && upper.before[i] >= 0)) return true;
  }
  return false;
}

// The counts of cells before each axis, and of all.
std::vector<double> cuts_of(const Dims& dims) {
  std::vector<double> cuts{1};
  for (const Index side : dims) cuts.push_back(cuts.back() * static_cast<double>(side));
  return cuts;
}

// A Reshape follows the size if each cut between its new axes stays on a cut between the old ones, or where it lies
// between two, keeps its ratio to one of them.
bool reshape_is_tied(const Change& input, const Change& output) {
  const std::vector<double> old_before = cuts_of(input.before);
  const std::vector<double> old_after = cuts_of(input.after);
  const std::vector<double> new_before = cuts_of(output.before);
  const std::vector<double> new_after = cuts_of(output.after);
  if (new_before.back() == 0) return false;
  for (std::size_t cut = 0; cut < new_before.size(); ++cut) {
    const double below = *std::prev(std::ranges::upper_bound(old_before, new_before[cut]));
    const double above = *std::ranges::lower_bound(old_before, new_before[cut]);
    bool stays = false;
    for (std::size_t i = 0; i < old_before.size(); ++i) {
      const bool is_next = old_before[i] == below || old_before[i] == above;
      stays = stays || (is_next && new_before[cut] * old_after[i] == new_after[cut] * old_before[i]);
    }
    if (!stays) return true;
  }
  return false;
}

}  // namespace

bool is_tied(const Invocation& declared, const Tensor& declared_result, const Invocation& larger,
             const Tensor& larger_result) {
  const Change output{declared_result.dims, larger_result.dims};
  if (output.before.size() != output.after.size()) return true;
  if (!declared.has(0)) return false;
  const Change input{declared.input().dims, larger.input().dims};
  const std::string& type = declared.node.type;
  if (type == "Slice") return slice_is_tied(declared, larger, input);
  if (type == "Reshape") return reshape_is_tied(input, output);
  if (type == "Gather") {
    return input.at(checked_axis(declared.whole("axis", 0), std::ssize(input.before))) &&
           declared.wholes("indices", 1) == larger.wholes("indices", 1);
  }
  const bool states_sides = (type == "Resize" && declared.has(3) && cells_of(declared.input(3).dims) > 0) ||
                            (type == "ConvTranspose" && declared.setting("output_shape") != nullptr);
  const bool pools = type == "AveragePool" || type == "MaxPool";
  for (std::size_t axis = 0; axis < input.before.size(); ++axis) {
    if (!input.at(axis)) continue;
    if (states_sides && !output.at(axis)) return true;
    // A pool over the whole map stands for a global one.
    if (pools && axis >= 2 && output.before[axis] == 1) return true;
  }
  return false;
}

}  // namespace cnum::onnx
