// Images of few numbers as bit planes on the device.
#pragma once

#include <optional>

#include "backends/cuda/context.h"
#include "backends/ir/bits/rule.h"

namespace cnum::cuda::bits {

// The numbers in each image; nothing if one has too many, or a NaN. It waits for the device.
std::optional<std::vector<ir::bits::NumberSet>> survey(Context& context, const Arrays& images);

// `set` holds the image's numbers. The image has that shape, or one channel for all.
void pack(Context& context, const Array& image, const ir::bits::NumberSet& set, const Shape& shape, Bits* planes);

ArrayPtr unpack(Context& context, Bits* planes, const ir::bits::NumberSet& set, const Shape& shape,
                Precision precision);

}  // namespace cnum::cuda::bits
