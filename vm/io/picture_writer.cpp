#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/io/bands.h"
#include "vm/io/picture.h"
#include "vm/io/picture_codecs.h"

namespace cnum::io {
namespace {

struct Format {
  std::string_view ending;
  int max_depth = 8;
  Index max_side = kMaxPictureSide;
  Index only_channels = 0;  // 0 where there may be 1 or 3.
};

constexpr std::array kFormats{
    Format{.ending = ".png", .max_depth = 16, .max_side = 1'000'000},
    Format{.ending = ".jpg", .max_side = 65'500},
    Format{.ending = ".jpeg", .max_side = 65'500},
    Format{.ending = ".tif", .max_depth = 16},
    Format{.ending = ".tiff", .max_depth = 16},
    Format{.ending = ".webp", .max_side = 16'383},
    Format{.ending = ".bmp"},
    Format{.ending = ".pbm", .max_depth = 1, .only_channels = 1},
    Format{.ending = ".pgm", .max_depth = 16, .only_channels = 1},
    Format{.ending = ".ppm", .max_depth = 16, .only_channels = 3},
    Format{.ending = ".pnm", .max_depth = 16},
    Format{.ending = ".gif", .max_side = 65'535},
    Format{.ending = ".mp4", .max_side = 16'384},
    Format{.ending = ".avi", .max_side = 16'384},
    Format{.ending = ".webm", .max_side = 16'382},
};

const Format& format_for(std::string_view ending) {
  const auto* format = std::ranges::find(kFormats, ending, &Format::ending);
  if (format != kFormats.end()) return *format;
  std::string known;
  for (const Format& each : kFormats) known += fmt::format("{} ", each.ending);
  const std::string found = ending.empty() ? "the name has no ending that tells the format"
                                           : fmt::format("{} files cannot be written", ending);
  throw Error(fmt::format("{}; use one of {}.npy .csv .tsv .txt", found, known));
}

void check_depth_and_levels(const Format& format, const WriteOptions& options) {
  if (options.depth != 8 && options.depth != 16) {
    throw Error(fmt::format("depth must be 8 or 16, but is {}", options.depth));
  }
  if (options.depth == 16 && format.max_depth < 16) {
    throw Error(fmt::format("a {} file cannot hold depth=16; use .png or .tif", format.ending));
  }
  const auto [black, white] = options.levels;
  if (!std::isnormal(white - black)) {
    throw Error(fmt::format("black= and white= must be finite and differ, but are {} and {}", black, white));
  }
}

void check_shape(const Format& format, const Shape& shape, int depth) {
  if (shape.channels != 1 && shape.channels != 3) {
    throw Error(fmt::format("a picture has 1 or 3 channels, but the image is {}; use .npy", to_string(shape)));
  }
  if (shape.channels == 3 && format.only_channels == 1) {
    throw Error(fmt::format("a {} file is grey, but the image has 3 channels; use .ppm or .png", format.ending));
  }
  if (std::max(shape.height, shape.width) > format.max_side) {
    throw Error(fmt::format("a {} file has at most {} pixels a side, but the image is {}; use .npy", format.ending,
                            format.max_side, to_string(shape)));
  }
  const std::size_t bytes = shape.plane_cells() * std::max(shape.channels, format.only_channels) * depth / 8;
  if (shape.plane_cells() > kMaxPicturePixels || bytes > kMaxPictureBytes) {
    throw Error(fmt::format("an image of {} is too large for a picture; use .npy", to_string(shape)));
  }
}

template <class Cell>
void check_no_nan(const std::vector<Cell>& cells, const Region& band) {
  const auto is_nan = [](Cell cell) { return std::isnan(cell); };
  if (std::ranges::count_if(cells, is_nan) == 0) return;  // Unlike a search, a count is vectorised.
  const Index at = std::ranges::find_if(cells, is_nan) - cells.begin();
  throw Error(fmt::format("the cell at row {}, column {} is NaN, which has no colour; .npy can hold it",
                          band.row + at / band.width, band.col + at % band.width));
}

// Halves round toward white.
template <class Sample, class Cell>
void quantize(const std::vector<Cell>& cells, Levels levels, double full_scale, Sample* samples, Index stride) {
  const double scale = full_scale / (levels.white - levels.black);
  for (const Cell cell : cells) {
    const double half_above = (cell - levels.black) * scale + 0.5;
    *samples = static_cast<Sample>(std::min(std::max(0.0, half_above), full_scale));
    samples += stride;
  }
}

template <class Sample>
Picture sample(const Array& array, const Format& format, Levels levels) {
  const Shape& shape = array.shape();
  const Index stride = std::max(shape.channels, format.only_channels);
  const auto samples = std::make_shared_for_overwrite<Sample[]>(shape.plane_cells() * stride);
  const double full_scale = format.max_depth == 1 ? 1 : std::numeric_limits<Sample>::max();
  with_cell_type(array.precision(), [&]<class Cell>(Cell) {
    std::vector<Cell> cells;
    for_each_band(shape, [&](const Region& band) {
      check_interrupt();
      cells.resize(band.cells());
      Sample* pixels = samples.get() + (band.row * shape.width + band.col) * stride;
      for (Index colour = 0; colour < stride; ++colour) {
        array.read(in_channel(band, shape.channels == 3 ? 2 - colour : 0), cells.data());
        check_no_nan(cells, band);
        quantize(cells, levels, full_scale, pixels + colour, stride);
      }
    });
  });
  return {.shape = {shape.height, shape.width, stride},
          .type = sizeof(Sample) == 1 ? SampleType::u8 : SampleType::u16,
          .full_scale = full_scale,
          .samples = samples};
}

}  // namespace

void check_picture_options(const std::string& ending, const WriteOptions& options) {
  check_depth_and_levels(format_for(ending), options);
}

Picture samples_of(const Array& array, const std::string& ending, const WriteOptions& options) {
  const Format& format = format_for(ending);
  check_depth_and_levels(format, options);
  check_shape(format, array.shape(), options.depth);
  return options.depth == 8 ? sample<std::uint8_t>(array, format, options.levels)
                            : sample<std::uint16_t>(array, format, options.levels);
}

bool is_picture_ending(std::string_view ending) { return std::ranges::count(kFormats, ending, &Format::ending) > 0; }

}  // namespace cnum::io
