#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "backends/base/error.h"
#include "vm/io/bands.h"
#include "vm/io/picture.h"
#include "vm/io/picture_codecs.h"

namespace cnum::io {
namespace {

constexpr int kLuma = -1;  // In place of a sample's index: the weighted mean of the three colours.

template <class Sample>
class PictureReader {
 public:
  PictureReader(const Picture& picture, const ReadOptions& options)
      : picture_(picture),
        options_(options),
        samples_(static_cast<const Sample*>(picture.samples.get())),
        stride_(picture.shape.channels),
        has_alpha_(stride_ % 2 == 0) {}

  ArrayPtr read(Backend& backend) const {
    const std::vector<int> sources = source_of_each_channel();
    const Shape shape{picture_.shape.height, picture_.shape.width, std::ssize(sources)};
    std::shared_ptr<Array> array = backend.allocate(shape, options_.precision);
    with_cell_type(options_.precision, [&]<class Cell>(Cell) {
      if constexpr (std::is_integral_v<Sample>) {
        if (!has_alpha_ && sources.front() != kLuma) {
          const std::vector<Cell> levels = level_of_each_sample<Cell>();
          return fill<Cell>(*array, sources, [&](const Sample* pixel, int source) { return levels[pixel[source]]; });
        }
      }
      fill<Cell>(*array, sources, [&](const Sample* pixel, int source) { return level(brightness(pixel, source)); });
    });
    return array;
  }

 private:
  // Colours that nobody can see do not count.
  bool is_grey() const {
    if (stride_ < 3) return true;
    const Sample* const end = samples_ + picture_.shape.cells();
    for (const Sample* pixel = samples_; pixel != end; pixel += stride_) {
      if ((pixel[0] != pixel[1] || pixel[1] != pixel[2]) && !(has_alpha_ && pixel[3] == 0)) return false;
    }
    return true;
  }

  std::vector<int> source_of_each_channel() const {
    if (is_grey()) return std::vector<int>(options_.color == Color::rgb ? 3 : 1, 0);
    if (options_.color == Color::gray) return {kLuma};
    return {2, 1, 0};
  }

  // From 0 to 1, lying on white. The weights are those of ITU-R BT.601, in thousandths so that they sum exactly.
  double brightness(const Sample* pixel, int source) const {
    const double sample = source == kLuma ? (114.0 * pixel[0] + 587.0 * pixel[1] + 299.0 * pixel[2]) / 1000  //
                                          : pixel[source];
    const double colour = sample / picture_.full_scale;
    if (!has_alpha_) return colour;
    const double alpha = pixel[stride_ - 1] / picture_.full_scale;
    return picture_.premultiplied ? 1 - (alpha - colour) : 1 - alpha * (1 - colour);
  }

  // In this form both ends are exact.
  double level(double brightness) const {
    return options_.levels.black * (1 - brightness) + options_.levels.white * brightness;
  }

  template <class Cell>
  std::vector<Cell> level_of_each_sample() const {
    std::vector<Cell> levels(std::size_t{std::numeric_limits<Sample>::max()} + 1);
    for (std::size_t sample = 0; sample < levels.size(); ++sample) {
      levels[sample] = static_cast<Cell>(level(std::min(static_cast<double>(sample) / picture_.full_scale, 1.0)));
    }
    return levels;
  }

  template <class Cell, class LevelOf>
  void fill(Array& array, const std::vector<int>& sources, const LevelOf& level_of) const {
    std::vector<Cell> cells;
    for_each_band(array.shape(), [&](const Region& band) {
      const Sample* pixels = samples_ + (band.row * picture_.shape.width + band.col) * stride_;
      cells.resize(band.cells());
      for (Index channel = 0; channel < std::ssize(sources); ++channel) {
        const int source = sources[channel];
        for (Index i = 0; i < band.cells(); ++i) cells[i] = static_cast<Cell>(level_of(pixels + i * stride_, source));
        array.write(in_channel(band, channel), cells.data());
      }
    });
  }

  const Picture& picture_;
  const ReadOptions& options_;
  const Sample* samples_;
  Index stride_;
  bool has_alpha_;
};

}  // namespace

ArrayPtr array_from_picture(const Picture& picture, const ReadOptions& options, Backend& backend) {
  if (!std::isfinite(options.levels.white - options.levels.black)) throw Error("black= and white= must be finite");
  if (picture.type == SampleType::u8) return PictureReader<std::uint8_t>(picture, options).read(backend);
  if (picture.type == SampleType::u16) return PictureReader<std::uint16_t>(picture, options).read(backend);
  if (picture.type == SampleType::f32) return PictureReader<float>(picture, options).read(backend);
  return PictureReader<double>(picture, options).read(backend);
}

}  // namespace cnum::io
