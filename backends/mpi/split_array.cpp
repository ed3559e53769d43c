#include "backends/mpi/split_array.h"

namespace cnum::mpi {

Exchange SplitArray::exchange_for(const RectOfRank& wanted) const {
  const Partition cut = ranks_->partition(shape());
  return {*ranks_, cut.whole(), [&](int rank) { return cut.part(rank); },
          [&](int rank) { return std::vector{wanted(rank)}; }};
}

void SplitArray::read(const Region& region, void* cells) const {
  constexpr Index kCellsOfATemplate = 1024;
  if (region.cells() > kCellsOfATemplate) ranks_->note_gathering();
  const Exchange exchange = exchange_for([&](int) { return rect_of(region); });
  const ArrayPtr copy = Fetch(*ranks_, exchange, part_.get(), Shape(), precision(), region.channel).windows().front();
  copy->read(whole_channel(copy->shape(), 0), cells);
}

void SplitArray::write(const Region& region, const void* cells) {
  const Rect own = ranks_->own_part(shape());
  const Rect kept = rect_of(region).within(own);
  for (Index row = kept.top; row < kept.bottom && !kept.empty(); ++row) {
    const Index first = (row - region.row) * region.width + kept.left - region.col;
    part_->write({region.channel, row - own.top, kept.left - own.left, 1, kept.width()},
                 static_cast<const std::byte*>(cells) + first * cell_bytes(precision()));
  }
}

std::shared_ptr<SplitArray> SplitArray::allocated(Ranks& ranks, const Shape& shape, Precision precision) {
  return made(ranks, shape, precision,
              [&](const Rect&, const Shape& part) { return ranks.local().allocate(part, precision); });
}

}  // namespace cnum::mpi
