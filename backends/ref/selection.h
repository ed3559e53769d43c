#pragma once

#include "backends/ir/selection.h"

namespace cnum::ref {

ArrayPtr select(const Selection& operation);

}  // namespace cnum::ref
