#include "backends/cuda/emulator/plain_transforms.h"

#include <algorithm>
#include <complex>
#include <limits>
#include <numbers>
#include <vector>

namespace cnum::cuda {
namespace {

// The forward transform of a line, by decimation in time.
template <class Real>
class LineTransform {
 public:
  using Complex = std::complex<Real>;

  explicit LineTransform(Index length) : terms_(length) {
    for (Index i = 0; i < length; ++i) {
      roots_.emplace_back(
          std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length)));
    }
  }

  // `from` has that stride, and `to` has none.
  void apply(const Complex* from, Index stride, Complex* to) { apply(from, stride, to, std::ssize(roots_)); }

 private:
  void apply(const Complex* from, Index stride, Complex* to, Index length) {
    if (length == 1) {
      *to = *from;
      return;
    }
    Index radix = 2;
    while (length % radix != 0) ++radix;
    const Index part = length / radix;
    for (Index i = 0; i < radix; ++i) apply(from + i * stride, stride * radix, to + i * part, part);
    const Index spacing = std::ssize(roots_) / length;
    for (Index k = 0; k < part; ++k) {
      for (Index i = 0; i < radix; ++i) terms_[i] = to[i * part + k];
      for (Index frequency = k; frequency < length; frequency += part) {
        Complex sum = terms_[0];
        for (Index i = 1; i < radix; ++i) sum += terms_[i] * roots_[i * frequency % length * spacing];
        to[frequency] = sum;
      }
    }
  }

  std::vector<Complex> roots_;
  std::vector<Complex> terms_;
};

template <class Real>
class PlainTransforms final : public Transforms {
 public:
  PlainTransforms(const TransformSize& planned, std::size_t& count)
      : Transforms(planned), kept_(size.width / 2 + 1), down_(size.height), across_(size.width), count_(count) {}

  std::size_t work_bytes() const override { return size.spectrum_bytes(); }

  void forward(void* cells, void* spectrum, void* work) override {
    auto* const rows = static_cast<Complex*>(work);
    std::vector<Complex> line(size.width);
    std::vector<Complex> result(size.width);
    for (Index row = 0; row < size.height; ++row) {
      std::copy_n(static_cast<const Real*>(cells) + row * size.width, size.width, line.begin());
      across_.apply(line.data(), 1, result.data());
      std::copy_n(result.begin(), kept_, rows + row * kept_);
    }
    transform_columns(rows, static_cast<Complex*>(spectrum));
    std::fill_n(static_cast<Real*>(cells), size.cells(), kSpoilt);
    spoil(rows);
    ++count_;
  }

  // A real result is also the forward transform of the conjugates.
  void inverse(void* spectrum, void* cells, void* work) override {
    auto* const given = static_cast<Complex*>(spectrum);
    auto* const rows = static_cast<Complex*>(work);
    std::transform(given, given + size.frequencies(), given, [](Complex z) { return std::conj(z); });
    transform_columns(given, rows);
    std::vector<Complex> line(size.width);
    std::vector<Complex> result(size.width);
    for (Index row = 0; row < size.height; ++row) {
      std::copy_n(rows + row * kept_, kept_, line.begin());
      for (Index col = kept_; col < size.width; ++col) line[col] = std::conj(line[size.width - col]);
      across_.apply(line.data(), 1, result.data());
      std::ranges::transform(result, static_cast<Real*>(cells) + row * size.width, [](Complex z) { return z.real(); });
    }
    spoil(given);
    spoil(rows);
    ++count_;
  }

 private:
  using Complex = std::complex<Real>;
  static constexpr Real kSpoilt = std::numeric_limits<Real>::quiet_NaN();

  void transform_columns(const Complex* from, Complex* to) {
    std::vector<Complex> result(size.height);
    for (Index col = 0; col < kept_; ++col) {
      down_.apply(from + col, kept_, result.data());
      for (Index row = 0; row < size.height; ++row) to[row * kept_ + col] = result[row];
    }
  }

  void spoil(Complex* spectrum) const { std::fill_n(spectrum, size.frequencies(), kSpoilt); }

  Index kept_;  // Frequencies in a row.
  LineTransform<Real> down_;
  LineTransform<Real> across_;
  std::size_t& count_;
};

}  // namespace

std::unique_ptr<Transforms> plan_plain_transforms(const TransformSize& size, std::size_t& count) {
  if (size.precision == Precision::f32) return std::make_unique<PlainTransforms<float>>(size, count);
  return std::make_unique<PlainTransforms<double>>(size, count);
}

}  // namespace cnum::cuda
