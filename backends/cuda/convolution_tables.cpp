#include "backends/cuda/convolution_tables.h"

#include <algorithm>
#include <map>
#include <span>

#include "backends/cuda/tiling.h"

namespace cnum::cuda {
namespace {

// A patch is at most this much larger than a tile each way, and so always fits in shared memory.
constexpr Index kMostShift = 15;
// So that small blocks leave shared memory for each other.
constexpr std::size_t kSharedBytesPerWarp = kMaxSharedBytes / Convolve::kWarps;

// Taps along one axis that are whole strides apart, and so read one patch.
struct StridePhase {
  struct Tap {
    Index number;
    int shift;  // In strides.
  };

  Index start = 0;  // The place of the first, for position 0.
  std::vector<Tap> taps;
};

// A tap more than `tile` past the one before would share no cell with it, and starts a phase of its own.
std::vector<StridePhase> stride_phases_of(const Window& window, Index tile) {
  std::vector<StridePhase> phases;
  std::map<Index, std::size_t> latest;  // By the remainder that its taps leave of the stride.
  for (Index tap = 0; tap < window.size; ++tap) {
    const Index place = window.place(0, tap);
    const auto [entry, is_first] = latest.try_emplace(tap * window.dilation % window.stride);
    if (!is_first) {
      StridePhase& phase = phases[entry->second];
      const Index shift = (place - phase.start) / window.stride;
      if (shift <= std::min(kMostShift, phase.taps.back().shift + tile)) {
        phase.taps.push_back({tap, static_cast<int>(shift)});
        continue;
      }
    }
    entry->second = phases.size();
    phases.push_back({place, {{tap, 0}}});
  }
  return phases;
}

int patch_side(const std::vector<StridePhase>& phases, int tile) {
  int shift = 0;
  for (const StridePhase& phase : phases) shift = std::max(shift, phase.taps.back().shift);
  return tile + shift;
}

class TableBuilder {
 public:
  TableBuilder(const Convolution& layer, int height, int width)
      : layer_(layer),
        row_phases_(stride_phases_of(layer.rows, height)),
        col_phases_(stride_phases_of(layer.cols, width)) {
    tables_.patch_width = patch_side(col_phases_, width);
    tables_.patch_cells = patch_side(row_phases_, height) * tables_.patch_width;
  }

  ConvolutionTables build() {
    // A large group has blocks of its own, of even size. Small ones share a bundle.
    const Index group = layer_.outputs / layer_.groups;
    const Index bundles = divide_up(group, Convolve::kBundle);
    tables_.warps = static_cast<int>(divide_up(bundles, divide_up(bundles, Convolve::kWarps)));
    const Index output_block = Index{tables_.warps} * Convolve::kBundle;
    const Index section = group * std::max<Index>(1, Convolve::kBundle / group);
    for (Index start = 0; start < layer_.outputs; start += section) {
      const Index end = std::min(start + section, layer_.outputs);
      for (Index first = start; first < end; first += output_block)
        add_output_block(first, std::min(first + output_block, end));
    }
    return std::move(tables_);
  }

 private:
  // A patch, and the outputs of each bundle that take it.
  struct Source {
    Index input;
    const StridePhase* rows;
    const StridePhase* cols;
    std::array<std::uint8_t, Convolve::kWarps> outputs;
  };

  std::vector<Source> sources_of(Index first, Index end) const {
    std::vector<Source> sources;
    const Index last_input = layer_.first_input_of(end - 1) + layer_.inputs_per_group() - 1;
    for (Index input = layer_.first_input_of(first); input <= last_input; ++input) {
      decltype(Source::outputs) outputs{};
      for (Index output = first; output < end; ++output) {
        const Index member = input - layer_.first_input_of(output);
        if (member < 0 || member >= layer_.inputs_per_group() || !layer_.connects(output, member)) continue;
        outputs[(output - first) / Convolve::kBundle] |= 1 << (output - first) % Convolve::kBundle;
      }
      if (outputs == decltype(outputs){}) continue;
      for (const StridePhase& rows : row_phases_) {
        for (const StridePhase& cols : col_phases_) sources.push_back({input, &rows, &cols, outputs});
      }
    }
    return sources;
  }

  void add_output_block(Index first, Index end) {
    const std::vector<Source> sources = sources_of(first, end);
    const std::size_t patch_bytes = tables_.patch_cells * cell_bytes(layer_.precision);
    const std::size_t most_patches = std::max<std::size_t>(1, tables_.warps * kSharedBytesPerWarp / patch_bytes);
    Convolve::OutputBlock output_block{static_cast<int>(first), static_cast<int>(end - first),
                                       count_of(tables_.rounds)};
    for (std::size_t done = 0; done < sources.size(); done += most_patches, ++output_block.rounds) {
      const auto some = std::span(sources).subspan(done, std::min(most_patches, sources.size() - done));
      add_round(some, first);
      tables_.shared_bytes = std::max(tables_.shared_bytes, some.size() * patch_bytes);
    }
    tables_.output_blocks.push_back(output_block);
  }

  void add_round(std::span<const Source> sources, Index first_output) {
    Convolve::Round round{count_of(tables_.patches), count_of(sources), {count_of(tables_.terms)}};
    for (const Source& source : sources) {
      tables_.patches.push_back({source.input, source.rows->start, source.cols->start});
    }
    for (int warp = 0; warp < tables_.warps; ++warp) {
      std::map<std::uint8_t, std::size_t> open;  // For each set of outputs, its Terms that still has room.
      for (int patch = 0; patch < round.patches; ++patch) {
        const Source& source = sources[patch];
        if (source.outputs[warp] == 0) continue;
        add_taps(source, patch, source.outputs[warp], first_output + Index{warp} * Convolve::kBundle, open);
      }
      round.first_terms[warp + 1] = count_of(tables_.terms);
    }
    tables_.rounds.push_back(round);
  }

  void add_taps(const Source& source, int patch, std::uint8_t outputs, Index first_output,
                std::map<std::uint8_t, std::size_t>& open) {
    std::vector<std::span<const double>> kernels;
    for (Index output = first_output; output < first_output + Convolve::kBundle; ++output) {
      if ((outputs >> (output - first_output) & 1) == 0) continue;
      kernels.push_back(layer_.kernel(output, source.input - layer_.first_input_of(output)));
    }
    for (const StridePhase::Tap& row : source.rows->taps) {
      for (const StridePhase::Tap& col : source.cols->taps) {
        const auto [entry, is_new] = open.try_emplace(outputs, tables_.terms.size());
        if (is_new) {
          const auto first_weights = static_cast<std::uint32_t>(tables_.weights.size() / Convolve::kTerms);
          tables_.terms.push_back({.first_weights = first_weights, .outputs = outputs});
          tables_.weights.resize(tables_.weights.size() + kernels.size() * Convolve::kTerms);
        }
        Convolve::Terms& terms = tables_.terms[entry->second];
        terms.offsets[terms.count] = patch * tables_.patch_cells + row.shift * tables_.patch_width + col.shift;
        for (std::size_t i = 0; i < kernels.size(); ++i) {
          tables_.weights[(terms.first_weights + i) * Convolve::kTerms + terms.count] =
              kernels[i][row.number * layer_.cols.size + col.number];
        }
        if (++terms.count == Convolve::kTerms) open.erase(entry);
      }
    }
  }

  static int count_of(const auto& items) { return static_cast<int>(items.size()); }

  const Convolution& layer_;
  std::vector<StridePhase> row_phases_;
  std::vector<StridePhase> col_phases_;
  ConvolutionTables tables_;
};

}  // namespace

ConvolutionTables tables_of(const Convolution& layer, int width_log2) {
  return TableBuilder(layer, Convolve::kTileCells >> width_log2, 1 << width_log2).build();
}

}  // namespace cnum::cuda
