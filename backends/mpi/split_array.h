#pragma once

#include "backends/mpi/fetch.h"

namespace cnum::mpi {

// Each rank holds its rectangle of Ranks::partition(), with all channels.
class SplitArray final : public Array {
 public:
  // `part` is new, and is null just where that rectangle is empty.
  SplitArray(Ranks& ranks, const Shape& shape, Precision precision, const ArrayPtr& part)
      : Array(shape, precision), ranks_(ranks.shared_from_this()), part_(std::const_pointer_cast<Array>(part)) {}

  // Calls make(area, shape) for the part, unless that is empty.
  template <class Make>
  static std::shared_ptr<SplitArray> made(Ranks& ranks, const Shape& shape, Precision precision, const Make& make) {
    const Rect area = ranks.own_part(shape);
    return std::make_shared<SplitArray>(ranks, shape, precision,
                                        area.empty() ? nullptr : ArrayPtr(make(area, shape_in(area, shape))));
  }
  // For the caller to fill.
  static std::shared_ptr<SplitArray> allocated(Ranks& ranks, const Shape& shape, Precision precision);
  static const SplitArray& of(const Array& array) { return static_cast<const SplitArray&>(array); }

  const std::shared_ptr<Array>& part() const { return part_; }
  Fetch fetch(const Exchange& exchange) const { return {*ranks_, exchange, part_.get(), shape(), precision()}; }
  // One window a rank; null where it is empty.
  ArrayPtr window(const RectOfRank& wanted) const { return fetch(exchange_for(wanted)).windows().front(); }

  // Every rank gets the cells.
  void read(const Region& region, void* cells) const override;
  // Every rank brings the cells, and keeps its own.
  void write(const Region& region, const void* cells) override;

 private:
  Exchange exchange_for(const RectOfRank& wanted) const;

  std::shared_ptr<Ranks> ranks_;
  std::shared_ptr<Array> part_;
};

inline ArrayPtr part_of(const ArrayPtr& array) { return SplitArray::of(*array).part(); }

}  // namespace cnum::mpi
