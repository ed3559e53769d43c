// Between a back end's arrays and the caller's memory.
#pragma once

#include <cnum/cnum.h>

#include "backends/interface/backend.h"
#include "vm/values/value.h"

namespace cnum {

Image image_of(const CellView& cells, Backend& backend, Precision precision);
Cells cells_of(const Array& array, bool truth = false);

}  // namespace cnum
