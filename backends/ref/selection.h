#pragma once

#include "vm/core/selection.h"

namespace cnum::ref {

ArrayPtr select(const Selection& operation);

}  // namespace cnum::ref
