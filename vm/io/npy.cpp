#include "vm/io/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "backends/base/exact.h"
#include "vm/io/bands.h"

namespace cnum::io {
namespace {

struct Boolean {
  std::uint8_t byte;

  explicit operator float() const { return byte != 0 ? 1 : 0; }
};

// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const float sign = (bits >> 15) != 0 ? -1 : 1;
    if (exponent == 31) return fraction == 0 ? sign * HUGE_VALF : std::numeric_limits<float>::quiet_NaN();
    const int significand = exponent == 0 ? fraction : 1024 + fraction;
    return sign * static_cast<float>(significand) * static_cast<float>(1 << std::max(exponent - 1, 0)) * 0x1p-24F;
  }
};

template <class Item, class Cell>
void convert(const std::byte* items, std::span<Cell> cells) {
  const auto number_at = [&](std::size_t i) {
    Item item;
    std::memcpy(&item, items + i * sizeof item, sizeof item);
    return static_cast<std::conditional_t<std::is_class_v<Item>, float, Item>>(item);
  };
  int has_large = 0;  // With no branch, the loop is vectorised.
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto number = number_at(i);
    cells[i] = static_cast<Cell>(number);
    has_large |= is_safe_in<Cell>(number) ? 0 : 1;
  }
  if (has_large == 0) return;
  const Precision precision = std::is_same_v<Cell, float> ? Precision::f32 : Precision::f64;
  for (std::size_t i = 0; i < cells.size(); ++i) check_exact(precision, number_at(i), "the integer");
}

// Gives the file's items as cells, in the file's order.
template <class Cell>
class CellStream {
 public:
  CellStream(const CellSource& source, const NpyHeader& header) : source_(source), header_(header) {
    choose_among<Boolean>('b');
    choose_among<std::int8_t, std::int16_t, std::int32_t, std::int64_t>('i');
    choose_among<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>('u');
    choose_among<Half, float, double, long double>('f');
    if (convert_ == nullptr) throw Error(fmt::format("its dtype {}{} is unknown", header.kind, header.item_bytes));
  }

  // Valid until the next call.
  const Cell* next(Index count) {
    cells_.resize(count);
    const std::size_t width = header_.item_bytes;
    if (header_.kind == 'f' && width == sizeof(Cell) && !header_.swapped) {
      source_(std::as_writable_bytes(std::span(cells_)));
      return cells_.data();
    }
    items_.resize(count * width);
    source_(items_);
    if (header_.swapped) {
      for (std::size_t at = 0; at < items_.size(); at += width) std::reverse(&items_[at], &items_[at] + width);
    }
    convert_(items_.data(), cells_);
    return cells_.data();
  }

 private:
  template <class... Item>
  void choose_among(char kind) {
    ((convert_ = kind == header_.kind && sizeof(Item) == header_.item_bytes ? &convert<Item, Cell> : convert_), ...);
  }

  const CellSource& source_;
  const NpyHeader& header_;
  void (*convert_)(const std::byte*, std::span<Cell>) = nullptr;
  std::vector<std::byte> items_;
  std::vector<Cell> cells_;
};

// C order: the channels of a pixel lie together.
template <class Cell>
void fill_by_rows(Array& array, CellStream<Cell>& stream) {
  const Index channels = array.shape().channels;
  std::vector<Cell> plane;
  for_each_band(array.shape(), [&](const Region& band) {
    const Cell* cells = stream.next(band.cells() * channels);
    if (channels == 1) return array.write(band, cells);
    plane.resize(band.cells());
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index i = 0; i < band.cells(); ++i) plane[i] = cells[i * channels + channel];
      array.write(in_channel(band, channel), plane.data());
    }
  });
}

// Fortran order: one channel after another, each transposed.
template <class Cell>
void fill_by_columns(Array& array, CellStream<Cell>& stream) {
  const Shape& shape = array.shape();
  std::vector<Cell> upright;
  for (Index channel = 0; channel < shape.channels; ++channel) {
    for_each_band({shape.width, shape.height}, [&](const Region& band) {
      const Cell* cells = stream.next(band.cells());
      const Region region{channel, band.col, band.row, band.width, band.height};
      upright.resize(region.cells());
      for (Index row = 0; row < region.height; ++row) {
        for (Index col = 0; col < region.width; ++col)
          upright[row * region.width + col] = cells[col * band.width + row];
      }
      array.write(region, upright.data());
    });
  }
}

// C order with four axes: one channel after another.
template <class Cell>
void fill_by_channels(Array& array, CellStream<Cell>& stream) {
  const Shape& shape = array.shape();
  for (Index channel = 0; channel < shape.channels; ++channel) {
    for_each_band({shape.height, shape.width},
                  [&](const Region& band) { array.write(in_channel(band, channel), stream.next(band.cells())); });
  }
}

// Fortran order with four axes: one column after another, with the filters changing fastest.
template <class Cell>
void fill_by_columns_of_filters(Array& array, CellStream<Cell>& stream) {
  const Shape& shape = array.shape();
  const Index depth = shape.channels / shape.filters;
  std::vector<Cell> column(shape.height);
  for (Index col = 0; col < shape.width; ++col) {
    const Cell* cells = stream.next(shape.height * shape.channels);
    for (Index channel = 0; channel < shape.channels; ++channel) {
      const Index first = channel % depth * shape.filters + channel / depth;
      for (Index row = 0; row < shape.height; ++row) column[row] = cells[first + row * shape.channels];
      array.write({channel, 0, col, shape.height, 1}, column.data());
    }
  }
}

// Writes `count` channels from `first`, those of a pixel together.
template <class Cell>
void write_interleaved(const CellSink& sink, const Array& array, Index first, Index count, bool as_booleans) {
  std::vector<std::byte> booleans;
  std::vector<Cell> cells;
  std::vector<Cell> plane;
  for_each_band({array.shape().height, array.shape().width, count}, [&](const Region& band) {
    cells.resize(band.cells() * count);
    if (count == 1) {
      array.read(in_channel(band, first), cells.data());
    } else {
      plane.resize(band.cells());
      for (Index channel = 0; channel < count; ++channel) {
        array.read(in_channel(band, first + channel), plane.data());
        for (Index i = 0; i < band.cells(); ++i) cells[i * count + channel] = plane[i];
      }
    }
    if (!as_booleans) return sink(std::as_bytes(std::span(cells)));
    booleans.resize(cells.size());
    std::ranges::transform(cells, booleans.begin(), [](Cell cell) { return static_cast<std::byte>(cell > 0); });
    sink(booleans);
  });
}

}  // namespace

void read_npy_cells(const NpyHeader& header, Array& array, const CellSource& source) {
  with_cell_type(array.precision(), [&]<class Cell>(Cell) {
    CellStream<Cell> stream(source, header);
    if (header.shape.filters != 0) {
      header.fortran_order ? fill_by_columns_of_filters(array, stream) : fill_by_channels(array, stream);
    } else {
      header.fortran_order ? fill_by_columns(array, stream) : fill_by_rows(array, stream);
    }
  });
}

void write_npy_cells(const NpyHeader& header, const Array& array, const CellSink& sink) {
  const Shape& shape = array.shape();
  const Index together = shape.filters != 0 ? 1 : shape.channels;
  with_cell_type(array.precision(), [&]<class Cell>(Cell) {
    for (Index first = 0; first < shape.channels; first += together)
      write_interleaved<Cell>(sink, array, first, together, header.holds_truth());
  });
}

Contents read_npy(InputFile& file, Precision precision, Backend& backend) {
  const NpyHeader header = read_npy_header(file);
  const std::shared_ptr<Array> array = backend.allocate(header.shape, precision);
  read_npy_cells(header, *array, [&](std::span<std::byte> bytes) { file.read_exactly(bytes.data(), bytes.size()); });
  return {array, header.holds_truth()};
}

void write_npy(OutputFile& file, const Array& array, bool truth) {
  const NpyHeader header = npy_header_for(array.shape(), array.precision(), truth);
  file.write(npy_header_text(header));
  write_npy_cells(header, array, [&](std::span<const std::byte> bytes) {
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
}

}  // namespace cnum::io
