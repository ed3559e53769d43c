#include "backends/sim/programs/moves.h"

#include <algorithm>

#include "backends/ir/tensor_geometry.h"
#include "backends/sim/tiles.h"

namespace cnum::sim {

// Both images start at the array's corner, and the patch is shifted into place.
Cells run(Processor& pe, const Overlay& operation) {
  const Shape& shape = operation.shape;
  const Shape& patch = operation.patch->shape();
  const Tiles tiles = Tiles::of_image(pe, std::max(shape.height, patch.height), std::max(shape.width, patch.width));
  const auto placement = [&](const Shape& image, Index channel) -> Placement {
    return [&tiles, image, channel](Index block, Index row, Index col) {
      const Index at = tiles.cell(block, row, col);
      if (at == kOutside || at / tiles.width >= image.height || at % tiles.width >= image.width) return kOutside;
      return (channel % image.channels * image.height + at / tiles.width) * image.width + at % tiles.width;
    };
  };
  const Cells patch_cells = pe.cells_of(operation.patch);
  const Cells canvas_cells = operation.canvas ? pe.cells_of(operation.canvas) : Cells();
  Cells result = pe.room_for(shape.cells());
  pe.repeat(shape.channels, [&](Index channel) {
    const Stack source = pe.place(tiles.blocks(), pe.word_bits(), placement(patch, channel), patch_cells);
    const Offset back(-operation.top, -operation.left);
    const Stack moved = neighbours(pe, tiles, source, {back}, {}).at(back);
    const Stack canvas = operation.canvas ? pe.place(tiles.blocks(), pe.word_bits(),
                                                     placement(operation.canvas->shape(), channel), canvas_cells)
                                          : pe.stack(tiles.blocks(), pe.word_bits());
    pe.repeat(tiles.blocks(), [&](Index block) {
      const Block covered = pe.locate([&](Index row, Index col) {
        const Index at = tiles.cell(block, row, col);
        row = at / tiles.width - operation.top;
        col = at % tiles.width - operation.left;
        return row >= 0 && row < patch.height && col >= 0 && col < patch.width;
      });
      pe.put(canvas[block], covered, moved[block]);
    });
    pe.page(source, Act::fetch);
    pe.page(canvas, Act::stow);
    pe.collect(canvas, placement(shape, channel), result);
  });
  return result;
}

bool keeps_runs(const Rearrangement& operation) {
  return !operation.fill && std::ranges::all_of(operation.pieces, [](const Rearrangement::Piece& piece) {
    const Box box(piece);
    return box.cells() == 1 || (box.cols().side == box.cells() && box.cols().from == 1 && box.cols().to == 1);
  });
}

Cells run(Processor& pe, const Rearrangement& operation) {
  Cells result = pe.room_for(operation.shape.cells());
  for (const Rearrangement::Piece& piece : operation.pieces) {
    const Box box(piece);
    const Tiles tiles = Tiles::of_cells(pe, box.cells());
    const Stack source = pe.place(tiles.blocks(), pe.word_bits(), tiles.from(box.from), pe.cells_of(piece.source));
    const Stack copy =
        for_blocks(pe, tiles.blocks(), source.bits(), Home::local, [&](Index i) { return pe.copy(source[i]); });
    pe.page(source, Act::fetch);
    pe.page(copy, Act::stow);
    pe.collect(copy, tiles.from(box.to), result);
  }
  return result;
}

}  // namespace cnum::sim
