// An image whose Map has not been run. A Map that reads it can often compute it on the way, and it is then never
// stored. No back end knows such an array, so it must pass through realised() or with_inputs_realised() before it
// reaches one.
#pragma once

#include "backends/interface/backend.h"

namespace cnum {

// It is computed at once if joining it to another Map would gain nothing. It must not be used after the back end ends.
ArrayPtr deferred_map(Backend& backend, Map map);

// The array itself, or its cells if it is deferred. They are computed once.
ArrayPtr realised(const ArrayPtr& array);

// A Map that gives the same bits, and reads no deferred array.
Map with_inputs_realised(Map map);

}  // namespace cnum
