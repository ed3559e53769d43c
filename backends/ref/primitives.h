#pragma once

#include "backends/interface/backend.h"

namespace cnum::ref {

// By the operation's own loop here, or else by its lowering on `ref`.
ArrayPtr perform_on(Backend& ref, const Operation& operation);

}  // namespace cnum::ref
