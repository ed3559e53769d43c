#include "backends/cpu/primitives.h"

#include <algorithm>
#include <limits>

#include "backends/base/error.h"
#include "backends/base/module.h"
#include "backends/cpu/host_array.h"
#include "backends/cpu/regions/regions.h"
#include "backends/cpu/tensors/tensors.h"

namespace cnum::cpu {
namespace {

template <class Cell>
void vote_by_angles(Workers& workers, const Voting& operation, const HostArray& votes) {
  const Shape& shape = operation.input->shape();
  const Cell* tags = HostArray::of(operation.input).channel<Cell>(0);
  const Index voters = std::count_if(tags, tags + shape.cells(), [](Cell tag) { return tag > 0; });
  const Buffer list(2 * voters * sizeof(std::int32_t), shape);
  auto* const places = list.cells<std::int32_t>();
  std::int32_t* end = places;
  for (std::int32_t row = 0; row < shape.height; ++row) {
    for (std::int32_t col = 0; col < shape.width; ++col) {
      if (*tags++ > 0) end = std::ranges::copy(std::array{row, col}, end).out;
    }
  }
  const Index width = votes.shape().width;
  share_ranges(workers, Voting::kAngles, kMoveCost * (4 * voters + width), [&](Index first, Index last) {
    const Buffer line(width * sizeof(Index), votes.shape());
    for (Index angle = first; angle < last; ++angle) {
      std::fill_n(line.cells<Index>(), width, 0);
      Index* const middle = line.cells<Index>() + width / 2;
      const Voting::Normal normal = Voting::normals()[angle];
      for (const std::int32_t* place = places; place != end; place += 2) ++middle[normal.distance(place[0], place[1])];
      std::copy_n(line.cells<Index>(), width, votes.channel<Cell>(0) + angle * width);
    }
  });
}

template <class Cell>
void scatter_cells(const Scattering& operation, const HostArray& result) {
  struct Bin {
    double total;
    double count;
  };
  const Buffer buffer(operation.rows * sizeof(Bin), result.shape());
  Bin* const bins = buffer.cells<Bin>();
  std::fill_n(bins, operation.rows, Bin{neutral_of(operation.reduction), 0});
  const Cell* values = HostArray::of(operation.values).channel<Cell>(0);
  const Cell* indices = HostArray::of(operation.indices).channel<Cell>(0);
  for (Index cell = 0, cells = operation.values->shape().cells(); cell < cells; ++cell) {
    Bin& bin = bins[static_cast<Index>(indices[cell])];
    bin = {folded(operation.reduction, bin.total, values[cell]), bin.count + 1};
  }
  std::transform(bins, bins + operation.rows, result.channel<Cell>(0),
                 [&](const Bin& bin) { return static_cast<Cell>(operation.result(bin.total, bin.count)); });
}

}  // namespace

ArrayPtr perform(Context& /*context*/, const Labelling& operation) {
  static const auto number_regions = CNUM_IN_MODULE("cnum_regions", cnum_number_regions);
  const Shape& shape = operation.input->shape();
  if (shape.cells() > std::numeric_limits<std::int32_t>::max()) {
    throw Error("an image of " + to_string(shape) + " is too large to label: the limit is 2^31 cells");
  }
  const Buffer tags(shape.cells(), shape);
  const Buffer labels(shape.cells() * sizeof(std::int32_t), shape);
  const auto result = std::make_shared<HostArray>(shape, operation.input->precision());
  with_cell_type(result->precision(), [&]<class Cell>(Cell) {
    const Cell* cells = HostArray::of(operation.input).channel<Cell>(0);
    std::transform(cells, cells + shape.cells(), tags.cells<std::uint8_t>(), [](Cell cell) { return cell > 0; });
    operation.check_count(number_regions(tags.cells<std::uint8_t>(), static_cast<int>(shape.height),
                                         static_cast<int>(shape.width), operation.diagonal,
                                         labels.cells<std::int32_t>()));
    std::copy_n(labels.cells<std::int32_t>(), shape.cells(), result->channel<Cell>(0));
  });
  return result;
}

// OpenCV adds the squares of columns and of distances in floats, and has no infinity.
ArrayPtr distances_of(const DistanceTransform& operation) {
  constexpr Index kExactSide = 4096;
  const Shape& shape = operation.input->shape();
  if (operation.input->precision() != Precision::f32 || std::max(shape.height, shape.width) > kExactSide)
    return nullptr;
  const Buffer tags(shape.cells(), shape);
  const float* cells = HostArray::of(operation.input).channel<float>(0);
  auto* const first = tags.cells<std::uint8_t>();
  auto* const end = std::transform(cells, cells + shape.cells(), first, [](float cell) { return cell > 0; });
  if (std::find(first, end, 0) == end) return nullptr;
  static const auto find_distances = CNUM_IN_MODULE("cnum_regions", cnum_find_distances);
  const auto result = std::make_shared<HostArray>(shape, Precision::f32);
  find_distances(first, static_cast<int>(shape.height), static_cast<int>(shape.width), result->channel<float>(0));
  return result;
}

ArrayPtr perform(Context& context, const Voting& operation) {
  const auto votes = std::make_shared<HostArray>(operation.shape(), operation.input->precision());
  with_cell_type(votes->precision(),
                 [&]<class Cell>(Cell) { vote_by_angles<Cell>(context.workers(), operation, *votes); });
  return votes;
}

ArrayPtr perform(Context& /*context*/, const Scattering& operation) {
  const auto result = std::make_shared<HostArray>(Shape{operation.rows, 1}, operation.values->precision());
  with_cell_type(result->precision(), [&]<class Cell>(Cell) { scatter_cells<Cell>(operation, *result); });
  return result;
}

}  // namespace cnum::cpu
