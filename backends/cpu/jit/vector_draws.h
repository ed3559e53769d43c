// The random numbers of draws.h as vector code.
#pragma once

#include "backends/cpu/jit/vector_code.h"

namespace cnum::cpu::jit {

Vector uniform_of(VectorBuilder& builder, Vector cell, Vector key, Vector other_key);
Vector normal_of(VectorBuilder& builder, Vector cell, Vector key, Vector other_key);

}  // namespace cnum::cpu::jit
