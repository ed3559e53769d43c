// GLiTCH's own methods: its chain is cut into rows, and its convolutions are the two of Pout and Duller's paper.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/sim/machines/machines.h"
#include "backends/sim/programs/layers.h"

namespace cnum::sim {
namespace {

// A layer as both methods see it: a dense window at stride 1 on the padded image, of whose results some are kept.
class ChainLayer {
 public:
  ChainLayer(const Convolution& layer, const ArrayPtr& input, int word_bits)
      : layer_(layer),
        input_(input),
        shape_(layer.result_shape(input->shape())),
        unit_(unit_for(layer.weights, word_bits)) {
    double largest_sum = 1;
    for (Index output = 0; output < layer.outputs; ++output) {
      std::array<double, 2> sums{};
      for (Index member = 0; member < layer.inputs_per_group(); ++member) {
        const std::span<const double> kernel = layer.kernel(output, member);
        for (Index tap = 0; tap < std::ssize(kernel); ++tap) {
          const Index row = tap / layer.cols.size;
          const Index col = tap % layer.cols.size;
          if (std::isfinite(kernel[tap])) sums[kernel[tap] < 0 ? 1 : 0] += std::abs(kernel[tap]) / unit_;
          mirrors_rows_ &= kernel[tap] == kernel[(layer.rows.size - 1 - row) * layer.cols.size + col];
          mirrors_cols_ &= kernel[tap] == kernel[(row + 1) * layer.cols.size - 1 - col];
        }
      }
      largest_sum = std::max({largest_sum, sums[0], sums[1]});
    }
    sum_bits_ = word_bits + static_cast<int>(std::ceil(std::log2(largest_sum))) + 1;
  }

  Index height() const { return layer_.rows.before + input_->shape().height + layer_.rows.after; }
  Index width() const { return layer_.cols.before + input_->shape().width + layer_.cols.after; }

  // How many overlapping parts of that length cover a side.
  static Index parts(Index length, Index side, const Window& window) {
    return length >= side ? 1 : divide_up(side - window.span() + 1, length - window.span() + 1);
  }

  Index patches(Index pes, Index patch_width) const {
    return parts(patch_width, width(), layer_.cols) * parts(pes / patch_width, height(), layer_.rows);
  }

  // A patch lies row after row on the chain, so the pixel above is a patch's width away.
  Cells by_patches(Processor& pe, Index patch_width) const {
    const Index pes = pe.use({1, pe.machine().specification().pes()}).pes();
    const Index patch_height = pes / patch_width;
    const Index across = parts(patch_width, width(), layer_.cols);
    const Index middle = layer_.rows.size / 2;
    pe.account.map = fmt::format("patch={}", patch_width);
    return for_images(pe, [&](const Image& image) {
      pe.repeat(patches(pes, patch_width), [&](Index patch) {
        const Index top = patch / across * (patch_height - layer_.rows.span() + 1);
        const Index left = patch % across * (patch_width - layer_.cols.span() + 1);
        const Pixels pixels = [&](Index at) { return std::pair(top + at / patch_width, left + at % patch_width); };
        const Pixels corners = [&](Index at) {
          const Index row = at / patch_width - middle * layer_.rows.dilation;
          const bool fits = row >= 0 && row + layer_.rows.span() <= patch_height;
          return std::pair(fits ? top + row : kOutside, corner_col(left, at % patch_width, patch_width));
        };
        sum_rows(pe, image, pixels, pes, [&](Index output, const std::vector<Block>& rows) {
          Block sum = rows[middle];
          for (const Index way : {1, -1}) {
            Index row = way == 1 ? 0 : layer_.rows.size - 1;
            if (row == middle) continue;
            for (Block carried = rows[row]; row != middle;) {
              carried = pe.hop(carried, Axis::across, way * layer_.rows.dilation * patch_width, false);
              row += way;
              pe.add(row == middle ? sum : carried, row == middle ? carried : rows[row]);
            }
          }
          finish(pe, image, output, sum, corners);
        });
      });
    });
  }

  // The chain holds one line of each of several bands, and a partial sum for each row of the window waits in RAM.
  Cells by_scan_lines(Processor& pe) const {
    const Index pes = pe.use({1, pe.machine().specification().pes()}).pes();
    const Index length = std::min(pes, width());
    const Index overlap = layer_.rows.span() - 1;
    const Index bands = std::min(pes / length, height());
    const Index lines = divide_up(height() + overlap * (bands - 1), bands);
    pe.account.map = "scanline";
    return for_images(pe, [&](const Image& image) {
      pe.repeat(parts(length, width(), layer_.cols), [&](Index strip) {
        const Index left = strip * (length - layer_.cols.span() + 1);
        const Stack partial = pe.stack(layer_.outputs * (overlap + 1), sum_bits_, Home::beside);
        const auto step = [&](Index line, Index loaded) {
          const auto row_of = [&](Index at) { return at / length * (lines - overlap) + line; };
          const Pixels pixels = [&](Index at) { return std::pair(row_of(at), left + at % length); };
          const Pixels corners = [&](Index at) {
            const bool fits = line >= overlap && at < bands * length;
            return std::pair(fits ? row_of(at) - overlap : kOutside, corner_col(left, at % length, length));
          };
          sum_rows(pe, image, pixels, loaded, [&](Index output, const std::vector<Block>& rows) {
            // The sum of the window that starts at a line has a place of its own.
            const auto sum_of = [&](Index row) -> Block& {
              return partial[output * (overlap + 1) +
                             (line - row * layer_.rows.dilation + overlap + 1) % (overlap + 1)];
            };
            sum_of(0) = rows[0];
            for (Index row = 1; row < layer_.rows.size; ++row) {
              pe.charge(Act::fetch, {sum_bits_});
              pe.add(sum_of(row), rows[row]);
              pe.charge(Act::stow, {sum_bits_});
            }
            finish(pe, image, output, sum_of(layer_.rows.size - 1), corners);
          });
        };
        pe.repeat(lines - 1, [&](Index line) { step(line, bands * length); });
        step(lines - 1, (height() + overlap * (bands - 1) - (lines - 1) * bands) * length);
      });
    });
  }

 private:
  using Pixels = std::function<std::pair<Index, Index>(Index pe)>;  // A row and a column of the padded image.

  struct Image {
    Index number;
    const Cells& cells;
    Cells& result;
  };

  Cells for_images(Processor& pe, const std::function<void(const Image&)>& work) const {
    const Cells cells = pe.cells_of(input_);
    Cells result = pe.room_for(shape_.cells());
    pe.result_bits = sum_bits_;
    pe.repeat(shape_.channels / layer_.outputs, [&](Index number) { work({number, cells, result}); });
    return result;
  }

  // Of the window whose middle is at that place of a line, if the line holds all of it.
  Index corner_col(Index left, Index place, Index length) const {
    const Index col = place - layer_.cols.size / 2 * layer_.cols.dilation;
    return col >= 0 && col + layer_.cols.span() <= length ? left + col : kOutside;
  }

  // Loads a channel and passes each pixel left and right. Mirrored columns are added, and share their weights.
  std::vector<Block> columns_of(Processor& pe, const Image& image, Index channel, const Pixels& pixels) const {
    const Shape& shape = input_->shape();
    const Index size = layer_.cols.size;
    std::vector<Block> taps(size);
    taps[size / 2] = pe.each(pe.word_bits(), [&](Index at) {
      const Index row = pixels(at).first - layer_.rows.before;
      const Index col = pixels(at).second - layer_.cols.before;
      const bool inside = row >= 0 && row < shape.height && col >= 0 && col < shape.width;
      return inside ? image.cells[(channel * shape.height + row) * shape.width + col] : 0;
    });
    for (Index i = size / 2 - 1; i >= 0; --i) taps[i] = pe.hop(taps[i + 1], Axis::across, layer_.cols.dilation, false);
    for (Index i = size / 2 + 1; i < size; ++i)
      taps[i] = pe.hop(taps[i - 1], Axis::across, -layer_.cols.dilation, false);
    for (Index i = 0; mirrors_cols_ && i < size / 2; ++i) {
      ++taps[i].bits;
      pe.add(taps[i], taps[size - 1 - i]);
    }
    if (mirrors_cols_) taps.resize(size - size / 2);
    return taps;
  }

  // Calls `use` for each output, with the weighted sum along each row of the window. `loaded` PEs get a pixel.
  void sum_rows(Processor& pe, const Image& image, const Pixels& pixels, Index loaded,
                const std::function<void(Index output, const std::vector<Block>& rows)>& use) const {
    const Index size = layer_.rows.size;
    const Index distinct = mirrors_rows_ ? size - size / 2 : size;
    const Stack room_for_columns = pe.stack(layer_.inputs_per_group() * layer_.cols.size, pe.word_bits());
    const Stack room_for_rows = pe.stack(distinct, sum_bits_);
    std::vector<std::vector<Block>> columns(layer_.inputs_per_group());
    for (Index output = 0; output < layer_.outputs; ++output) {
      for (Index member = 0; output % (layer_.outputs / layer_.groups) == 0 && member < std::ssize(columns); ++member) {
        columns[member] =
            columns_of(pe, image, image.number * layer_.inputs + layer_.first_input_of(output) + member, pixels);
        pe.charge(&Account::load, static_cast<double>(loaded));
      }
      std::vector<Block> rows(size, pe.constant(0, sum_bits_));
      for (Index member = 0; member < std::ssize(columns); ++member) {
        if (!layer_.connects(output, member)) continue;
        for (Index tap = 0; tap < distinct * layer_.cols.size; ++tap) {
          const Index col = tap % layer_.cols.size;
          if (col >= std::ssize(columns[member])) continue;
          pe.weigh(rows[tap / layer_.cols.size], columns[member][col], layer_.kernel(output, member)[tap], unit_);
        }
      }
      for (Index row = distinct; row < size; ++row) rows[row] = rows[size - 1 - row];
      use(output, rows);
    }
  }

  void finish(Processor& pe, const Image& image, Index output, Block sum, const Pixels& corners) const {
    if (layer_.bias[output] != 0) pe.add(sum, pe.constant(layer_.bias[output], sum_bits_));
    sum = activated(pe, layer_.activation, sum);
    for (Index at = 0; at < std::ssize(sum.words); ++at) {
      const auto [top, left] = corners(at);
      const Index row = top / layer_.rows.stride;
      const Index col = left / layer_.cols.stride;
      if (top < 0 || left < 0 || top % layer_.rows.stride != 0 || left % layer_.cols.stride != 0) continue;
      if (row >= shape_.height || col >= shape_.width) continue;
      image.result[((image.number * layer_.outputs + output) * shape_.height + row) * shape_.width + col] =
          sum.words[at];
    }
  }

  const Convolution& layer_;
  const ArrayPtr& input_;
  Shape shape_;
  double unit_;
  int sum_bits_ = 0;
  bool mirrors_rows_ = true;
  bool mirrors_cols_ = true;
};

class Glitch final : public Machine {
 public:
  using Machine::Machine;

  // A match and a write take a cycle each, while the row below is far along the chain.
  bool spreads_by_controller() const override { return true; }

  // The chain can be cut into rows of any length. Of those that give the smallest tiles, the shortest is best.
  Grid grid_for(Index height, Index width) const override {
    Grid best;
    const auto tile = [&](const Grid& grid) { return divide_up(height, grid.rows) * divide_up(width, grid.cols); };
    for (Index cols = std::min(pes_, width); cols > 0; --cols) {
      cols = divide_up(width, divide_up(width, cols));
      const Grid grid{divide_up(height, divide_up(height, pes_ / cols)), cols};
      if (tile(grid) <= tile(best)) best = grid;
      if (grid.rows == height) break;
    }
    return best;
  }

  Cells convolve(Processor& pe, const Convolution& layer, const ArrayPtr& input) const override {
    const ChainLayer chain(layer, input, pe.word_bits());
    const Layout& layout = pe.layout();
    const Index widest = pes_ / layer.rows.span();
    std::vector<Index> widths;  // 0 stands for scan lines.
    if (layout.patch_width >= layer.cols.span() && layout.patch_width <= widest &&
        layout.map != Layout::Map::scanline) {
      widths = {layout.patch_width};
    } else {
      if (layout.patch_width > 0 && layout.map != Layout::Map::scanline && pes_ > 1) {
        pe.account.warn(fmt::format("patch={} is not used: a patch must be from {} to {} wide to hold this window",
                                    layout.patch_width, layer.cols.span(), widest));
      }
      if (layout.map != Layout::Map::scanline)
        widths = promising_widths(chain, layer.cols.span(), std::min(widest, chain.width()));
      if (layer.cols.span() <= pes_ && (layout.map != Layout::Map::patch || widths.empty())) widths.push_back(0);
    }
    if (widths.empty() || pes_ == 1) return Machine::convolve(pe, layer, input);
    if (layer.inputs == 1 && layer.outputs == 1 && layer.activation == Activation::none)
      pe.account.basis = Basis::calibrated;
    return pe.cheapest(std::ssize(widths), [&](Processor& on, Index i) {
      return widths[i] == 0 ? chain.by_scan_lines(on) : chain.by_patches(on, widths[i]);
    });
  }

 private:
  // A wider patch costs more, so it is worth trying only if it makes the patches fewer; and then only near the fewest.
  std::vector<Index> promising_widths(const ChainLayer& chain, Index least, Index most) const {
    std::vector<Index> widths;
    for (Index width = least; width <= most; ++width) {
      if (widths.empty() || chain.patches(pes_, width) < chain.patches(pes_, widths.back())) widths.push_back(width);
    }
    const Index fewest = widths.empty() ? 0 : chain.patches(pes_, widths.back());
    std::erase_if(widths, [&](Index width) { return chain.patches(pes_, width) > 2 * fewest; });
    return widths;
  }

  Index pes_ = specification().pes();
};

}  // namespace

std::unique_ptr<Machine> with_glitch_methods(Specification specification) {
  return std::make_unique<Glitch>(std::move(specification));
}

}  // namespace cnum::sim
