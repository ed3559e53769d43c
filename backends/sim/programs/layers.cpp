#include "backends/sim/programs/layers.h"

#include "backends/ir/tensor_geometry.h"
#include "backends/sim/tiles.h"

namespace cnum::sim {
namespace {

using minivm::Opcode;

// A window's result stays with the cell at (position * stride). Where a tile holds whole strides, the blocks that have
// no such cell are left out; with smaller tiles a stride saves nothing.
class Windows {
 public:
  Windows(Processor& pe, const Window& rows, const Window& cols, const Shape& input, const Shape& result)
      : pe_(pe),
        rows_(rows),
        cols_(cols),
        input_(input),
        result_(result),
        tiles_(Tiles::of_image(pe, std::max(input.height, (result.height - 1) * rows.stride + 1),
                               std::max(input.width, (result.width - 1) * cols.stride + 1),
                               {rows.stride, cols.stride})),
        skip_{tiles_.tile_height % rows.stride == 0 ? rows.stride : 1,
              tiles_.tile_width % cols.stride == 0 ? cols.stride : 1} {}

  Index blocks() const { return tiles_.blocks() / skip_.pes(); }

  // Calls `use` with each tap's number, and for each of blocks() the words under it.
  void for_taps(const Cells& cells, Index channel, double padding,
                const std::function<void(Index tap, const std::function<const Block&(Index)>& under)>& use) const {
    const Stack image = pe_.place(tiles_.blocks(), pe_.word_bits(), [&](Index block, Index row, Index col) {
      const Index at = tiles_.cell(block, row, col);
      const bool inside = at != kOutside && at / tiles_.width < input_.height && at % tiles_.width < input_.width;
      return inside ? cells[(channel * input_.height + at / tiles_.width) * input_.width + at % tiles_.width] : padding;
    });
    pe_.page(image, Act::fetch);
    const auto offset_of = [&](Index tap) {
      return Offset(rows_.place(0, tap / cols_.size), cols_.place(0, tap % cols_.size));
    };
    std::set<Offset> offsets;
    for (Index tap = 0; tap < rows_.size * cols_.size; ++tap) offsets.insert(offset_of(tap));
    const auto moved = neighbours(pe_, tiles_, image, offsets, {Boundary::Kind::fixed, padding});
    for (Index tap = 0; tap < rows_.size * cols_.size; ++tap) {
      const Stack& under = moved.at(offset_of(tap));
      use(tap, [&](Index i) -> const Block& { return under[block_of(i)]; });
    }
  }

  Placement results(Index channel) const {
    return [this, channel](Index i, Index row, Index col) {
      const Index at = tiles_.cell(block_of(i), row, col);
      row = at / tiles_.width;
      col = at % tiles_.width;
      if (at == kOutside || row % rows_.stride != 0 || col % cols_.stride != 0) return kOutside;
      row /= rows_.stride;
      col /= cols_.stride;
      return row < result_.height && col < result_.width ? (channel * result_.height + row) * result_.width + col
                                                         : kOutside;
    };
  }

 private:
  Index block_of(Index i) const {
    const Index across = tiles_.tile_width / skip_.cols;
    return i / across * skip_.rows * tiles_.tile_width + i % across * skip_.cols;
  }

  Processor& pe_;
  Window rows_;
  Window cols_;
  Shape input_;
  Shape result_;
  Tiles tiles_;
  Grid skip_;
};

}  // namespace

Block activated(Processor& pe, Activation activation, const Block& sum) {
  if (activation == Activation::none) return sum;
  if (activation == Activation::relu) return pe.compute(Opcode::max, pe.blank(1), sum);
  return pe.compute(activation == Activation::tanh ? Opcode::tanh : Opcode::sigmoid, sum);
}

// Each input goes past the window once, and adds to all the outputs that it is connected to.
Cells Machine::convolve(Processor& pe, const Convolution& layer, const ArrayPtr& input) const {
  const Shape shape = layer.result_shape(input->shape());
  const Windows windows(pe, layer.rows, layer.cols, input->shape(), shape);
  const double unit = unit_for(layer.weights, pe.word_bits());
  const Index per_group = layer.outputs / layer.groups;
  const Cells cells = pe.cells_of(input);
  Cells result = pe.room_for(shape.cells());
  pe.result_bits = pe.sum_bits();
  pe.repeat(shape.channels / layer.outputs, [&](Index image) {
    for (Index first = 0; first < layer.outputs; first += per_group) {
      std::vector<Stack> sums;
      for (Index i = 0; i < per_group; ++i) {
        sums.push_back(for_blocks(pe, windows.blocks(), pe.sum_bits(), Home::local,
                                  [&](Index) { return pe.constant(layer.bias[first + i], pe.sum_bits()); }));
      }
      for (Index member = 0; member < layer.inputs_per_group(); ++member) {
        std::vector<Index> consumers;
        for (Index i = 0; i < per_group; ++i) {
          if (layer.connects(first + i, member)) consumers.push_back(i);
        }
        if (consumers.empty()) continue;
        windows.for_taps(cells, image * layer.inputs + layer.first_input_of(first) + member, 0,
                         [&](Index tap, const auto& under) {
                           pe.repeat(windows.blocks(), [&](Index block) {
                             for (const Index i : consumers)
                               pe.weigh(sums[i][block], under(block), layer.kernel(first + i, member)[tap], unit);
                           });
                         });
      }
      for (Index i = 0; i < per_group; ++i) {
        pe.repeat(windows.blocks(),
                  [&](Index block) { sums[i][block] = activated(pe, layer.activation, sums[i][block]); });
        pe.page(sums[i], Act::stow);
        pe.collect(sums[i], windows.results(image * layer.outputs + first + i), result);
      }
    }
  });
  return result;
}

Cells run(Processor& pe, const Pooling& operation) {
  const Shape& input = operation.input->shape();
  const Shape& shape = operation.shape;
  const Windows windows(pe, operation.rows, operation.cols, input, shape);
  const Reduction reduction = operation.kind == Pooling::Kind::max ? Reduction::max : Reduction::sum;
  const int bits = reduction == Reduction::max ? pe.word_bits() : pe.sum_bits();
  const Cells cells = pe.cells_of(operation.input);
  Cells result = pe.room_for(shape.cells());
  pe.repeat(shape.channels, [&](Index channel) {
    const Stack totals = for_blocks(pe, windows.blocks(), bits, Home::local,
                                    [&](Index) { return pe.constant(neutral_of(reduction), bits); });
    windows.for_taps(cells, channel, neutral_of(reduction), [&](Index, const auto& under) {
      pe.repeat(windows.blocks(), [&](Index block) { pe.fold(reduction, totals[block], under(block)); });
    });
    if (reduction == Reduction::sum) {
      const Placement in_plane = windows.results(0);
      const Stack counts = pe.place(
          windows.blocks(), bits,
          [&](Index block, Index row, Index col) {
            const Index at = std::max<Index>(0, in_plane(block, row, col));
            return std::max<Index>(1, counted_taps(operation.kind, operation.rows, at / shape.width, input.height) *
                                          counted_taps(operation.kind, operation.cols, at % shape.width, input.width));
          },
          Home::passing);
      pe.repeat(windows.blocks(),
                [&](Index block) { totals[block] = pe.compute(Opcode::divide, totals[block], counts[block]); });
    }
    pe.page(totals, Act::stow);
    pe.collect(totals, windows.results(channel), result);
  });
  return result;
}

}  // namespace cnum::sim
