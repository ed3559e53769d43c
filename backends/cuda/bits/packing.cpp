#include "backends/cuda/bits/packing.h"

#include <bit>

namespace cnum::cuda::bits {
namespace {

using ir::bits::kMostStates;
using ir::bits::NumberSet;

static_assert(Census::kSlots == kMostStates + 1 && 1 << Coding::kMostBits == kMostStates);

Launch launch_over(const Context& context, Index items, int threads, std::size_t shared_bytes = 0) {
  constexpr Index kBlocksPerProcessor = 8;
  const Index enough = kBlocksPerProcessor * context.device().description().processors;
  return {std::min(divide_up(items, threads), enough), threads, shared_bytes};
}

Coding coding_of(const Array& image, const NumberSet& set, const Shape& shape, Bits* planes) {
  const Plane cells = plane_of(image);
  const auto count = static_cast<int>(set.numbers().size());
  Coding coding{{}, {cells.origin, cells.precision}, cells.channel_pitch, shape, planes, set.bits(), count};
  std::ranges::copy(set.numbers(), coding.numbers.begin());
  return coding;
}

}  // namespace

std::optional<std::vector<NumberSet>> survey(Context& context, const Arrays& images) {
  std::vector<std::int64_t> keys(images.size() * Census::kSlots);
  const std::size_t bytes = keys.size() * sizeof keys[0];
  const Buffer lists = context.memory().allocate(bytes);
  context.device().clear(lists.get(), bytes);
  auto* list = static_cast<std::int64_t*>(lists.get());
  for (const ArrayPtr& image : images) {
    const Index cells = image->shape().cells();
    context.device().launch(launch_over(context, cells, Census::kThreads, Census::kSlots * sizeof *list),
                            Census{{}, {plane_of(*image).origin, image->precision()}, cells, list});
    list += Census::kSlots;
  }
  context.device().copy({Transfer::Way::to_host, keys.data(), lists.get(), bytes});

  std::vector<NumberSet> sets(images.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] == Census::kEmpty) continue;
    if (keys[i] == Census::kAnyNaN || i % Census::kSlots == kMostStates) return std::nullopt;
    sets[i / Census::kSlots].insert(std::bit_cast<double>(~keys[i]));
  }
  return sets;
}

void pack(Context& context, const Array& image, const NumberSet& set, const Shape& shape, Bits* planes) {
  if (set.bits() == 0) return;
  context.device().launch(launch_over(context, plane_words(shape), Coding::kThreads),
                          PackBits{coding_of(image, set, shape, planes)});
}

ArrayPtr unpack(Context& context, Bits* planes, const NumberSet& set, const Shape& shape, Precision precision) {
  ArrayPtr image = context.array(shape, precision);
  context.device().launch(launch_over(context, plane_words(shape), Coding::kThreads),
                          UnpackBits{coding_of(*image, set, shape, planes)});
  return image;
}

}  // namespace cnum::cuda::bits
