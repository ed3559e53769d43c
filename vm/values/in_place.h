// Changes to a small part of an image, in time that does not depend on the rest of it.
//
// To whoever holds it, an array still never changes. Its cells are written only when all its holders are about to let
// go, and they then pass to a new ArrayPtr, so a weak pointer to the old one expires as it would after a copy.
#pragma once

#include "vm/values/tracer.h"

namespace cnum {

// As Backend::perform(). `leaving` holders of the canvas, besides `overlay`, will drop it unread if this returns.
ArrayPtr overlaid(Backend& backend, const Overlay& overlay, long leaving);

// Computes `fresh` into the register, which a failure leaves as it was. If `fresh` is the register's own image but for
// cells that comparisons of row() or col() with numbers confine to a small rectangle, only that is computed. It ends
// the tracer's statement, and tells whether the write was confined so.
bool assign_in_place(Value& destination, Value fresh, Tracer& tracer);

}  // namespace cnum
