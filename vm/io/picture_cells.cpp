// From a picture's samples to cells.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "backends/base/error.h"
#include "backends/base/exact.h"
#include "backends/base/interrupts.h"
#include "vm/io/bands.h"
#include "vm/io/picture.h"

namespace cnum::io {
namespace {

constexpr Index kLuma = -1;  // In place of a sample's index: the weighted mean of the three colours.

// The line through black and white. Both are exact, and so is every whole number that should come out.
class SampleScale {
 public:
  SampleScale(const Picture& picture, const ReadOptions& options) : levels_(options.levels) {
    const auto [low, high] = options.range.value_or(std::array{0.0, picture.full_scale});
    black_ = picture.min_is_white ? high : low;
    white_ = picture.min_is_white ? low : high;
    slope_ = (levels_.white - levels_.black) / (white_ - black_);
    has_whole_slope_ = slope_ == std::round(slope_);
  }

  double level(double sample) const {
    if (sample == white_) return levels_.white;
    const double above = sample - black_;
    return levels_.black +
           (has_whole_slope_ ? above * slope_ : above * (levels_.white - levels_.black) / (white_ - black_));
  }

  double level_on_white(double sample, double alpha, bool premultiplied) const {
    if (alpha == 1) return level(sample);
    const double weighted = premultiplied ? sample - alpha * black_ : alpha * (sample - black_);
    const double brightness = weighted / (white_ - black_) + (1 - alpha);
    return levels_.black * (1 - brightness) + levels_.white * brightness;
  }

  // Whether the cells are the stored integers, but for a sign or a whole offset.
  bool keeps_integers() const { return std::abs(slope_) == 1 && offset() == std::round(offset()); }
  long double integer(long double sample) const { return offset() + sample * slope_; }

 private:
  long double offset() const { return levels_.black - static_cast<long double>(black_) * slope_; }

  Levels levels_;
  double black_;
  double white_;
  double slope_;
  bool has_whole_slope_;
};

// The sample of a pixel that each channel takes.
std::vector<Index> source_of_each_channel(const Picture& picture, Color color) {
  const bool has_bands = picture.extra_bands > 0;
  if (has_bands && color != Color::automatic && picture.colours() == 1) {
    throw Error(fmt::format("its {} bands are no colours, so color= has no meaning; without it each gives a channel",
                            picture.extra_bands + 1));
  }
  const bool keeps_bands = has_bands && color == Color::automatic;
  std::vector<Index> sources{2, 1, 0};
  if (keeps_bands ? picture.colours() == 1 : !has_colour(picture)) {
    sources.assign(color == Color::rgb ? 3 : 1, 0);
  } else if (color == Color::gray) {
    sources = {kLuma};
  }
  for (Index band = picture.extra_bands; keeps_bands && band > 0; --band)
    sources.push_back(picture.shape.channels - band);
  return sources;
}

template <class Sample, class Cell, class LevelOf>
void fill_channels(Array& array, const Picture& picture, const std::vector<Index>& sources, const LevelOf& level_of) {
  const Index stride = picture.shape.channels;
  std::vector<Cell> cells;
  for_each_band(array.shape(), [&](const Region& band) {
    check_interrupt();
    const Sample* pixels =
        static_cast<const Sample*>(picture.samples.get()) + (band.row * picture.shape.width + band.col) * stride;
    cells.resize(band.cells());
    for (Index channel = 0; channel < std::ssize(sources); ++channel) {
      const Index source = sources[channel];
      for (Index i = 0; i < band.cells(); ++i) cells[i] = static_cast<Cell>(level_of(pixels + i * stride, source));
      array.write(in_channel(band, channel), cells.data());
    }
  });
}

template <class Sample, class Cell>
void fill_array(Array& array, const Picture& picture, const std::vector<Index>& sources, const SampleScale& scale) {
  const auto fill = [&](const auto& level_of) { fill_channels<Sample, Cell>(array, picture, sources, level_of); };
  const bool has_alpha = picture.has_alpha();
  const bool is_plain = !has_alpha && sources.front() != kLuma;
  if constexpr (std::is_unsigned_v<Sample> && sizeof(Sample) <= 2) {
    if (is_plain && picture.shape.cells() > std::numeric_limits<Sample>::max()) {
      std::vector<Cell> levels(std::size_t{std::numeric_limits<Sample>::max()} + 1);
      for (std::size_t i = 0; i < levels.size(); ++i)
        levels[i] = static_cast<Cell>(scale.level(static_cast<double>(i)));
      return fill([&](const Sample* pixel, Index source) { return levels[pixel[source]]; });
    }
  } else if constexpr (std::is_integral_v<Sample> && sizeof(Sample) > 2) {
    if (is_plain && scale.keeps_integers()) {
      return fill([&](const Sample* pixel, Index source) {
        const long double whole = scale.integer(pixel[source]);
        if (static_cast<Cell>(whole) != whole) check_exact(array.precision(), whole, "the sample");
        return whole;
      });
    }
  }
  const Index colours = picture.colours();
  fill([&](const Sample* pixel, Index source) {
    const auto at = [&](Index i) { return static_cast<double>(pixel[i]); };
    // The weights are those of ITU-R BT.601, in thousandths so that they sum exactly.
    const double sample = source == kLuma ? (114 * at(0) + 587 * at(1) + 299 * at(2)) / 1000 : at(source);
    const double alpha = has_alpha && source < colours ? at(colours) / picture.full_scale : 1;
    return scale.level_on_white(sample, alpha, picture.premultiplied);
  });
}

ArrayPtr array_of_indices(const Picture& picture, const ReadOptions& options, Backend& backend) {
  if (!picture.indices) throw Error("color=index needs a picture whose colours all come from one palette");
  if (options.range) throw Error("range= has no meaning with color=index, which gives the stored numbers");
  return array_from_picture(*picture.indices, {options.precision, {0, picture.indices->full_scale}}, backend);
}

}  // namespace

bool has_colour(const Picture& picture) {
  if (picture.colours() == 1) return false;
  const bool has_alpha = picture.has_alpha();
  return with_sample_type(picture.type, [&]<class Sample>(Sample) {
    const auto* pixel = static_cast<const Sample*>(picture.samples.get());
    for (const Sample* end = pixel + picture.shape.cells(); pixel != end; pixel += picture.shape.channels) {
      if ((pixel[0] != pixel[1] || pixel[1] != pixel[2]) && !(has_alpha && pixel[3] == 0)) return true;
    }
    return false;
  });
}

ArrayPtr array_from_picture(const Picture& picture, const ReadOptions& options, Backend& backend) {
  if (options.color == Color::index) return array_of_indices(picture, options, backend);
  if (!std::isfinite(options.levels.white - options.levels.black)) throw Error("black= and white= must be finite");
  if (picture.type > SampleType::f64 && !options.range) {
    const char* kind = picture.type == SampleType::u32   ? "32-bit"
                       : picture.type == SampleType::u64 ? "64-bit"
                                                         : "signed";
    throw Error(
        fmt::format("its samples are {} integers, which have no agreed black and white; give range=[LOW HIGH]", kind));
  }
  const std::vector<Index> sources = source_of_each_channel(picture, options.color);
  const std::shared_ptr<Array> array =
      backend.allocate({picture.shape.height, picture.shape.width, std::ssize(sources)}, options.precision);
  with_sample_type(picture.type, [&]<class Sample>(Sample) {
    with_cell_type(options.precision, [&]<class Cell>(Cell) {
      fill_array<Sample, Cell>(*array, picture, sources, SampleScale(picture, options));
    });
  });
  return array;
}

}  // namespace cnum::io
