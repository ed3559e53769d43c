// Channels, apart and together.
#pragma once

#include "vm/values/tracer.h"

namespace cnum {

// Throws Error if there is no such channel.
Image channel_of(Tracer& tracer, const Value& image, Index channel);

// They have one height, width and precision.
ArrayPtr stacked(Backend& backend, const Arrays& arrays);

}  // namespace cnum
