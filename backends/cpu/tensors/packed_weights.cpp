#include "backends/cpu/tensors/packed_weights.h"

#include <functional>
#include <map>

namespace cnum::cpu {
namespace {

// Enough to make staging cheap, and few enough that threads can share a small image with many channels.
constexpr Index kMaxBundleOutputs = 64;

// Calls `work` on the fewest nearly equal ranges, none longer than `most`, that cover [first, end).
void for_even_ranges(Index first, Index end, Index most, const std::function<void(Index, Index)>& work) {
  const Index parts = divide_up(end - first, most);
  for (Index i = 0; i < parts; ++i) work(first + (end - first) * i / parts, first + (end - first) * (i + 1) / parts);
}

// `members` has the input of each staged row, counted within the group.
template <class Cell>
OutputBlock<Cell> pack_block(const Convolution& layer, std::span<const Index> members, Index first, Index end) {
  std::map<unsigned, Connections<Cell>, std::greater<>> by_consumers{{(1U << (end - first)) - 1, {}}};
  for (Index row = 0; row < std::ssize(members); ++row) {
    unsigned consumers = 0;
    for (Index output = first; output < end; ++output) {
      if (layer.connects(output, members[row])) consumers |= 1U << (output - first);
    }
    if (consumers != 0) by_consumers[consumers].inputs.push_back(row);
  }
  OutputBlock<Cell> block{first};
  for (Index output = first; output < end; ++output) block.bias.push_back(static_cast<Cell>(layer.bias[output]));
  for (auto& [consumers, connections] : by_consumers) {
    for (Index output = 0; output < end - first; ++output) {
      if ((consumers >> output & 1) != 0) connections.outputs.push_back(output);
    }
    const Index outputs = std::ssize(connections.outputs);
    const Index taps = layer.rows.size * layer.cols.size;
    connections.weights.resize(connections.inputs.size() * taps * outputs);
    for (Index i = 0; i < std::ssize(connections.inputs); ++i) {
      for (Index k = 0; k < outputs; ++k) {
        const auto kernel = layer.kernel(first + connections.outputs[k], members[connections.inputs[i]]);
        for (Index tap = 0; tap < taps; ++tap) {
          connections.weights[(i * taps + tap) * outputs + k] = static_cast<Cell>(kernel[tap]);
        }
      }
    }
    block.connections.push_back(std::move(connections));
  }
  return block;
}

template <class Cell>
Bundle<Cell> pack_bundle(const Convolution& layer, Index first, Index end, Index block_outputs) {
  Bundle<Cell> bundle;
  std::vector<Index> members;
  for (Index member = 0; member < layer.inputs_per_group(); ++member) {
    Index output = first;
    while (output < end && !layer.connects(output, member)) ++output;
    if (output == end) continue;
    members.push_back(member);
    bundle.inputs.push_back(layer.first_input_of(first) + member);
  }
  for_even_ranges(first, end, block_outputs,
                  [&](Index from, Index to) { bundle.blocks.push_back(pack_block<Cell>(layer, members, from, to)); });
  return bundle;
}

}  // namespace

template <class Cell>
std::vector<Bundle<Cell>> pack_weights(const Convolution& layer, Index block_outputs) {
  std::vector<Bundle<Cell>> bundles;
  const Index per_group = layer.outputs / layer.groups;
  for (Index group = 0; group < layer.groups; ++group) {
    for_even_ranges(group * per_group, (group + 1) * per_group, kMaxBundleOutputs, [&](Index first, Index end) {
      bundles.push_back(pack_bundle<Cell>(layer, first, end, block_outputs));
    });
  }
  return bundles;
}

template std::vector<Bundle<float>> pack_weights(const Convolution&, Index);
template std::vector<Bundle<double>> pack_weights(const Convolution&, Index);

}  // namespace cnum::cpu
