// Channels, apart and together.
#pragma once

#include "vm/values/tracer.h"

namespace cnum {

// Of each image, if it is a batch. Throws Error if there is no such channel.
Image channel_of(Tracer& tracer, const Value& image, Index channel, Index count = 1);

// They have one height, width and precision. Among batches, a single image serves for each.
ArrayPtr stacked(Backend& backend, const Arrays& arrays);

}  // namespace cnum
