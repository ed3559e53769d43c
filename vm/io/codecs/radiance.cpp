// Radiance's .hdr files: three mantissas and a shared exponent for each pixel.
#include <cmath>
#include <cstdio>

#include "vm/io/codecs/cursor.h"
#include "vm/io/codecs/samples.h"

namespace cnum::io {
namespace {

std::string take_line(Cursor& cursor) {
  std::string line;
  while (cursor.peek(1) != "\n") line += cursor.take(1);
  cursor.skip(1);
  return line;
}

// A row is plain, or has a mark and then runs for each of the four bytes in turn.
std::string take_radiance_row(Cursor& cursor, std::size_t width) {
  if (width < 8 || width > 0x7FFF || big_endian(cursor.peek(4)) != (0x02020000 | width))
    return std::string(cursor.take(4 * width));
  cursor.skip(4);
  std::string row(4 * width, '\0');
  for (std::size_t part = 0; part < 4; ++part) {
    for (std::size_t col = 0; col < width;) {
      const std::size_t code = cursor.byte();
      const std::size_t count = code > 128 ? code - 128 : code;
      if (count == 0 || col + count > width) throw_damaged("Radiance");
      const std::string_view values = cursor.take(code > 128 ? 1 : count);
      for (std::size_t i = 0; i < count; ++i) row[4 * col++ + part] = values[i % values.size()];
    }
  }
  return row;
}

}  // namespace

Picture decode_radiance(const PictureBytes& bytes) {
  Cursor cursor(bytes);
  for (std::string line = take_line(cursor); !line.empty(); line = take_line(cursor)) {
    if (line == "FORMAT=32-bit_rle_xyze") throw_unsupported("a Radiance file in XYZ");
  }
  int height = 0;
  int width = 0;
  const std::string size = take_line(cursor);
  if (std::sscanf(size.c_str(), "-Y %9d +X %9d", &height, &width) != 2)
    throw_unsupported("a Radiance file that is not stored upright");
  Picture picture = blank_picture({height, width, 3}, SampleType::f32);
  auto* to = row_of<float>(picture, 0);
  for (int row = 0; row < height; ++row) {
    answer_interrupt();
    const std::string line = take_radiance_row(cursor, width);
    const auto* pixel = reinterpret_cast<const std::uint8_t*>(line.data());
    for (int col = 0; col < width; ++col, pixel += 4) {
      for (const int i : {2, 1, 0})
        *to++ = pixel[3] == 0 ? 0 : std::ldexp(static_cast<float>(pixel[i]), pixel[3] - 136);
    }
  }
  return picture;
}

}  // namespace cnum::io
