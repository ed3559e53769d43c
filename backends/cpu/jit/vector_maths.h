// MiniVM's cell functions as vector code.
#pragma once

#include "backends/cpu/jit/vector_code.h"

namespace cnum::cpu::jit {

Vector cell_function(VectorBuilder& builder, minivm::Opcode function, Vector a, Vector b, Vector c);

// sat(a), but a NaN gives any number.
Vector saturated(VectorBuilder& builder, Vector a);

// Whether power_of() takes that exponent.
bool is_simple_exponent(double exponent);
Vector power_of(VectorBuilder& builder, Vector base, double exponent);

}  // namespace cnum::cpu::jit
