#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "vm/io/codecs/cursor.h"
#include "vm/io/codecs/samples.h"

namespace cnum::io {
namespace {

enum BmpCoding : std::uint32_t { kBmpPlain, kBmpRuns8, kBmpRuns4, kBmpMasks, kBmpJpeg, kBmpPng, kBmpMasksWithAlpha };

constexpr std::size_t kBmpFileHeader = 14;
constexpr std::size_t kBmpInfoHeader = 40;

struct BmpHeader {
  std::size_t pixels_at = 0;
  Index height = 0;
  Index width = 0;
  bool top_down = false;
  int bits = 0;
  std::uint32_t coding = kBmpPlain;
  std::array<std::uint32_t, 4> masks{};  // Blue, green, red and alpha.
  Palette palette;

  Index row_at(Index stored) const { return top_down ? stored : height - 1 - stored; }
};

Index padded_row_size(Index width, Index bits) { return (width * bits + 31) / 32 * 4; }

BmpHeader read_bmp_header(Cursor& cursor) {
  BmpHeader header;
  cursor.seek(10);
  header.pixels_at = cursor.little(4);
  const std::size_t size = cursor.little(4);
  const bool is_core = size == 12;               // OS/2 1.x
  const bool is_os2 = size == 16 || size == 64;  // OS/2 2.x, in which the codings from 3 on are others.
  if (!is_core && !is_os2 && (size < kBmpInfoHeader || size > 124)) throw_damaged("BMP");
  header.width = static_cast<std::int32_t>(cursor.little(is_core ? 2 : 4));
  const Index height = static_cast<std::int32_t>(cursor.little(is_core ? 2 : 4));
  header.height = std::abs(height);
  header.top_down = height < 0;
  check_picture_size(header.height, header.width);
  cursor.skip(2);
  const int bits = header.bits = static_cast<int>(cursor.little(2));
  std::size_t colours = 0;
  if (size >= kBmpInfoHeader) {
    header.coding = cursor.little(4);
    cursor.skip(12);
    colours = cursor.little(4);
    cursor.skip(4);
  }
  const bool has_masks = !is_os2 && (header.coding == kBmpMasks || header.coding == kBmpMasksWithAlpha);
  if (header.coding > kBmpRuns4 && !has_masks)
    throw_unsupported(fmt::format("a BMP with compression {}", header.coding));
  if (bits == 64) throw_unsupported("a BMP of 64 bits a pixel");
  if ((bits != 24 && !std::has_single_bit<unsigned>(bits)) || bits > 32 || (has_masks && bits < 16) ||
      (header.coding == kBmpRuns8 && bits != 8) || (header.coding == kBmpRuns4 && bits != 4)) {
    throw_damaged("BMP");
  }
  header.masks = bits == 16 ? std::array{0x1FU, 0x3E0U, 0x7C00U, 0U} : std::array{0xFFU, 0xFF00U, 0xFF0000U, 0U};
  if (has_masks) {
    for (const int colour : {2, 1, 0}) header.masks[colour] = cursor.little(4);
    if (size >= 56 || header.coding == kBmpMasksWithAlpha) header.masks[3] = cursor.little(4);
  } else if (bits == 32 && size >= 56 && !is_os2) {
    cursor.skip(12);
    header.masks[3] = cursor.little(4) & 0xFF000000;
  }
  if (bits > 8) return header;
  cursor.seek(kBmpFileHeader + size);
  const std::size_t entry_size = is_core ? 3 : 4;
  if (header.pixels_at < cursor.at() + entry_size) throw_damaged("BMP");
  colours =
      std::min({colours == 0 ? 256 : colours, std::size_t{1} << bits, (header.pixels_at - cursor.at()) / entry_size});
  while (header.palette.entries.size() < colours) {
    header.palette.entries.push_back({cursor.byte(), cursor.byte(), cursor.byte(), 255});
    cursor.skip(entry_size - 3);
  }
  return header;
}

// Pixels that the runs pass over have the number 0.
void read_bmp_runs(Cursor& cursor, const BmpHeader& header, const Picture& stored) {
  Index row = 0;
  Index col = 0;
  const auto put = [&](std::uint16_t number) {
    // Some programs encode a row's padding too.
    if (row >= header.height || col >= header.width + 8) throw_damaged("BMP");
    if (col < header.width) row_of(stored, header.row_at(row))[col] = number;
    ++col;
  };
  while (row < header.height) {
    const int count = cursor.byte();
    const std::uint8_t value = cursor.byte();
    if (count > 0) {
      for (int i = 0; i < count; ++i) put(packed_sample(&value, i % (8 / header.bits), header.bits));
    } else if (value == 0) {
      answer_interrupt();
      ++row;
      col = 0;
    } else if (value == 1) {
      return;
    } else if (value == 2) {
      col += cursor.byte();
      row += cursor.byte();
    } else {
      const std::string_view literal = cursor.take(std::size_t{2} * ((value * header.bits + 15) / 16));
      for (int i = 0; i < value; ++i) put(packed_sample(literal.data(), i, header.bits));
    }
  }
}

template <class ReadRow>
void read_bmp_rows(Cursor& cursor, const BmpHeader& header, const ReadRow& read_row) {
  for (Index row = 0; row < header.height; ++row) {
    answer_interrupt();
    read_row(cursor.take(padded_row_size(header.width, header.bits)), header.row_at(row));
  }
}

// Colours of one depth keep their samples. Those of several are widened to 8 or 16 bits.
Picture read_bmp_colours(Cursor& cursor, const BmpHeader& header) {
  const Index channels = header.masks[3] != 0 ? 4 : 3;
  std::array<int, 4> shifts{};
  std::array<std::uint32_t, 4> tops{};
  for (Index i = 0; i < channels; ++i) {
    shifts[i] = std::countr_zero(header.masks[i]) % 32;
    tops[i] = header.masks[i] >> shifts[i];
    if (tops[i] > 0xFFFF || !std::has_single_bit(tops[i] + 1) || std::uint64_t{header.masks[i]} >> header.bits != 0) {
      throw_unsupported(fmt::format("a BMP of {} bits with the mask {:#x}", header.bits, header.masks[i]));
    }
  }
  const auto [least, most] = std::minmax_element(tops.begin(), tops.begin() + channels);
  if (*most == 0) throw_damaged("BMP");
  Picture picture =
      blank_picture({header.height, header.width, channels}, *most > 255 ? SampleType::u16 : SampleType::u8);
  if (*least == *most) picture.full_scale = *most;
  const auto full = static_cast<std::uint32_t>(picture.full_scale);
  with_small_type(picture.type, [&]<class Sample>(Sample) {
    const Index size = header.bits / 8;
    bool shows_anything = channels == 3;
    read_bmp_rows(cursor, header, [&](std::string_view bytes, Index row) {
      auto* to = row_of<Sample>(picture, row);
      for (Index col = 0; col < header.width; ++col) {
        const std::uint32_t pixel = little_endian(bytes.substr(col * size, size));
        shows_anything |= (pixel & header.masks[3]) != 0;
        for (Index i = 0; i < channels; ++i) {
          const std::uint32_t sample = pixel >> shifts[i] & tops[i];
          *to++ = tops[i] == full || sample == 0 ? sample : (sample * full + tops[i] / 2) / tops[i];
        }
      }
    });
    // Many programs leave alpha at zero, and do not mean it.
    for (Index at = 3; !shows_anything && at < picture.shape.cells(); at += 4) row_of<Sample>(picture, 0)[at] = full;
  });
  return picture;
}

}  // namespace

Picture decode_bmp(const PictureBytes& bytes) {
  Cursor cursor(bytes);
  const BmpHeader header = read_bmp_header(cursor);
  if (header.pixels_at < cursor.at()) throw_damaged("BMP");
  cursor.seek(header.pixels_at);
  if (header.bits > 8) return read_bmp_colours(cursor, header);
  const Picture stored = blank_picture({header.height, header.width}, SampleType::u8);
  if (header.coding == kBmpPlain) {
    read_bmp_rows(cursor, header, [&](std::string_view line, Index row) {
      for (Index col = 0; col < header.width; ++col)
        row_of(stored, row)[col] = packed_sample(line.data(), col, header.bits);
    });
  } else {
    read_bmp_runs(cursor, header, stored);
  }
  return through_palette(stored, header.palette);
}

Encoded encode_bmp(const Picture& picture) {
  const auto [height, width, channels, filters] = picture.shape;
  const Index greys = channels == 1 ? 256 : 0;
  const Index pixels_at = Index{kBmpFileHeader + kBmpInfoHeader} + 4 * greys;
  const Index row_size = padded_row_size(width, 8 * channels);
  Encoded bytes{'B', 'M'};
  bytes.reserve(pixels_at + height * row_size);
  const auto put = [&](std::initializer_list<Index> words) {
    for (const Index word : words) {
      for (const int shift : {0, 8, 16, 24}) bytes.push_back(word >> shift);
    }
  };
  put({pixels_at + height * row_size, 0, pixels_at});
  put({kBmpInfoHeader, width, height, 8 * channels << 16 | 1, kBmpPlain, 0, 0, 0, 0, 0});
  for (Index grey = 0; grey < greys; ++grey) put({grey * 0x010101});
  for (Index row = height - 1; row >= 0; --row) {
    answer_interrupt();
    bytes.insert(bytes.end(), row_of(picture, row), row_of(picture, row + 1));
    bytes.resize(bytes.size() + row_size - width * channels);
  }
  return bytes;
}

}  // namespace cnum::io
