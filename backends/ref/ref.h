// The back end that defines every result: plain loops that a reader can hold against the equations.
#pragma once

#include <memory>

#include "backends/interface/backend.h"

namespace cnum {

std::unique_ptr<Backend> make_ref_backend();

}  // namespace cnum
