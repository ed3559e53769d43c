// What the formulas of MiniVM call, for cells of the type Real.

namespace maths {

#define CNUM_UNARY(name, function)                                       \
  CNUM_DEVICE float name(float a) { return CNUM_MATHS(function##f)(a); } \
  CNUM_DEVICE double name(double a) { return CNUM_MATHS(function)(a); }
CNUM_UNARY(abs, fabs)
CNUM_UNARY(sqrt, sqrt)
CNUM_UNARY(exp, exp)
CNUM_UNARY(log, log)
CNUM_UNARY(tanh, tanh)
CNUM_UNARY(sin, sin)
CNUM_UNARY(cos, cos)
CNUM_UNARY(floor, floor)
CNUM_UNARY(round, round)

CNUM_DEVICE float fmod(float a, float b) { return CNUM_MATHS(fmodf)(a, b); }
CNUM_DEVICE double fmod(double a, double b) { return CNUM_MATHS(fmod)(a, b); }
CNUM_DEVICE float atan2(float a, float b) { return CNUM_MATHS(atan2f)(a, b); }
CNUM_DEVICE double atan2(double a, double b) { return CNUM_MATHS(atan2)(a, b); }
CNUM_DEVICE float hypot(float a, float b) { return CNUM_MATHS(hypotf)(a, b); }
CNUM_DEVICE double hypot(double a, double b) { return CNUM_MATHS(hypot)(a, b); }
CNUM_DEVICE float fma(float a, float b, float c) { return CNUM_MATHS(fmaf)(a, b, c); }
CNUM_DEVICE double fma(double a, double b, double c) { return CNUM_MATHS(fma)(a, b, c); }

// As the interpreter's: small whole results are exact.
CNUM_DEVICE double pow(double base, double exponent) {
  const double result = CNUM_MATHS(pow)(base, exponent);
  const double whole = CNUM_MATHS(rint)(result);
  return abs(result - whole) <= abs(whole) * 0x1p-51 ? whole : result;
}

template <class Number>
CNUM_DEVICE Number sat(Number a) {
  return a < -1 ? -1 : a > 1 ? 1 : a;
}

#if __CUDA_ARCH__ >= 860
// One instruction in place of four.
CNUM_DEVICE float sat(float a) {
  asm("min.NaN.xorsign.abs.f32 %0, %0, 0f3F800000;" : "+f"(a));
  return a;
}
#elif __CUDA_ARCH__ >= 800
CNUM_DEVICE float sat(float a) {
  asm("max.NaN.f32 %0, %0, 0fBF800000; min.NaN.f32 %0, %0, 0f3F800000;" : "+f"(a));
  return a;
}
#endif

}  // namespace maths

CNUM_DEVICE Real floored_modulo(Real a, Real b) {
  const Real remainder = maths::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}
