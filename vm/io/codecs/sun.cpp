// Sun's raster files.
#include "vm/io/codecs/cursor.h"
#include "vm/io/codecs/samples.h"

namespace cnum::io {
namespace {

// Runs go on from one row into the next, so `pending` keeps what is left over.
std::string take_sun_runs(Cursor& cursor, std::size_t size, std::string& pending) {
  while (pending.size() < size) {
    const std::uint8_t first = cursor.byte();
    const std::size_t more = first == 0x80 ? cursor.byte() : 0;
    pending.append(more + 1, static_cast<char>(more > 0 ? cursor.byte() : first));
  }
  std::string row = pending.substr(0, size);
  pending.erase(0, size);
  return row;
}

}  // namespace

Picture decode_sun(const PictureBytes& bytes) {
  constexpr Index kRuns = 2, kRedFirst = 3;
  Cursor cursor(bytes, 4);
  std::array<Index, 7> header{};
  for (Index& word : header) word = cursor.big(4);
  const auto [width, height, bits, length, type, map_type, map_size] = header;
  if (type > kRedFirst || map_type > 1 || (bits != 1 && bits != 8 && bits != 24 && bits != 32) ||
      (bits > 8 && map_size > 0)) {
    throw_unsupported("this kind of Sun raster");
  }
  Palette palette;
  const auto* map = reinterpret_cast<const std::uint8_t*>(cursor.take(map_size).data());
  const Index count = map_size / 3;
  for (Index i = 0; i < count; ++i) palette.entries.push_back({map[2 * count + i], map[count + i], map[i], 255});
  Picture picture = blank_picture({height, width, bits > 8 ? 3 : 1}, SampleType::u8);
  const Index row_size = (width * bits + 15) / 16 * 2;
  std::string pending;
  std::uint8_t* to = row_of(picture, 0);
  for (Index row = 0; row < height; ++row) {
    answer_interrupt();
    const std::string line =
        type == kRuns ? take_sun_runs(cursor, row_size, pending) : std::string(cursor.take(row_size));
    for (Index col = 0; col < width; ++col) {
      if (bits <= 8) *to++ = packed_sample(line.data(), col, static_cast<int>(bits));
      for (Index i = 0; bits > 8 && i < 3; ++i)
        *to++ = line[(col + 1) * bits / 8 - (type == kRedFirst ? 1 + i : 3 - i)];
    }
  }
  if (count > 0) return through_palette(picture, palette);
  picture.min_is_white = bits == 1;
  picture.full_scale = bits == 1 ? 1 : 255;
  return picture;
}

}  // namespace cnum::io
