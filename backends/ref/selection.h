#pragma once

#include "backends/ir/selection.h"

namespace cnum::ref {

ArrayPtr perform(const Selection& operation);

}  // namespace cnum::ref
