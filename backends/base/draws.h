// The numbers of random(), normal() and noise(): a hash of a cell's number and two keys, all whole and below 2^24.
// It needs only products of 32 bits, so every vector lane draws for itself. Scripts rely on these exact numbers.
// Generated CUDA source holds this text too, so it includes nothing.
#ifndef CNUM_DRAWS_H
#define CNUM_DRAWS_H

#ifndef CNUM_DRAW
#define CNUM_DRAW constexpr
#endif

namespace cnum::draws {

// The three multipliers are those of Wellons's triple32.
constexpr unsigned kFirst = 0xed5ad4bb;
constexpr unsigned kSecond = 0xac4c1b51;
constexpr unsigned kThird = 0x31848bab;
constexpr unsigned kSpread = 0x9e3779b9;
constexpr int kKeyShift = 8;
constexpr int kFold = 15;
constexpr double kBelowOne = 1 - 0x1p-24;  // The largest float that is.

// The hash's four bytes, with these weights, add up to a nearly normal s. Then s (kLine + kPole / (kEdge - s^2)) mends
// its tails. That is within 0.004 of the true quantile up to 3, and within 0.03 up to 4.5; the largest is 5.4.
constexpr unsigned kByteWeights = 0xc2'40'c1'3d;  // Signed: 61, -63, 64 and -62 from the lowest.
constexpr double kLine = 9.06124642e-05;
constexpr double kPole = 16951.0777;
constexpr double kEdge = 1.22983729e+09;

template <class Real>
CNUM_DRAW unsigned word(Real number) {
  return number >= 0 && number < Real(0x1p24) ? static_cast<unsigned>(number) : 0;
}

template <class Real>
CNUM_DRAW unsigned hash(Real cell, Real key, Real other_key) {
  unsigned bits = ((word(cell) + (word(key) << kKeyShift)) * kFirst) ^ (word(other_key) * kSpread);
  bits = (bits ^ (bits >> kFold)) * kSecond;
  return (bits ^ (bits >> kFold)) * kThird;
}

// In [0, 1), in steps of 2^-31.
template <class Real>
CNUM_DRAW Real uniform(Real cell, Real key, Real other_key) {
  const Real number = Real(hash(cell, key, other_key) >> 1) * Real(0x1p-31);
  return number < Real(kBelowOne) ? number : Real(kBelowOne);
}

// With mean 0 and deviation 1.
template <class Real>
CNUM_DRAW Real normal(Real cell, Real key, Real other_key) {
  const unsigned bits = hash(cell, key, other_key);
  int whole = 0;
  for (int shift = 0; shift < 32; shift += 8)
    whole += static_cast<int>(bits >> shift & 0xff) * static_cast<signed char>(kByteWeights >> shift);
  const Real sum = Real(whole);
  return sum * (Real(kLine) + Real(kPole) / (Real(kEdge) - sum * sum));
}

}  // namespace cnum::draws

#endif
