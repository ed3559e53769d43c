#include <gif_lib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

int read_from_memory(GifFileType* gif, GifByteType* into, int count) {
  auto& rest = *static_cast<std::string_view*>(gif->UserData);
  const std::size_t got = rest.copy(reinterpret_cast<char*>(into), count);
  rest.remove_prefix(got);
  return static_cast<int>(got);
}

void check(bool sound) {
  if (!sound) throw_damaged("GIF");
}

// Reads up to the first frame's pixels, and gives the index of its transparent colour.
int read_to_first_frame(GifFileType* gif) {
  GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
  GifRecordType record = UNDEFINED_RECORD_TYPE;
  while (DGifGetRecordType(gif, &record) == GIF_OK && record == EXTENSION_RECORD_TYPE) {
    int code = 0;
    GifByteType* block = nullptr;  // Its length, then its bytes.
    check(DGifGetExtension(gif, &code, &block) == GIF_OK);
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr) DGifExtensionToGCB(block[0], block + 1, &control);
    while (block != nullptr) check(DGifGetExtensionNext(gif, &block) == GIF_OK);
  }
  check(record == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(gif) == GIF_OK);
  return control.TransparentColor;
}

std::vector<int> rows_in_stored_order(const GifImageDesc& frame) {
  using Passes = std::vector<std::pair<int, int>>;  // The first row and the step.
  std::vector<int> rows;
  for (const auto& [first, step] : frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
    for (int row = first; row < frame.Height; row += step) rows.push_back(row);
  }
  return rows;
}

}  // namespace

Decoded decode_gif(std::string& bytes) {
  std::string_view rest = bytes;
  const auto close = [](GifFileType* gif) { DGifCloseFile(gif, nullptr); };
  const std::unique_ptr<GifFileType, decltype(close)> gif(DGifOpen(&rest, read_from_memory, nullptr), close);
  check(gif != nullptr);
  const int transparent = read_to_first_frame(gif.get());
  const GifImageDesc& frame = gif->Image;
  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  check(palette != nullptr && frame.Width > 0 && frame.Height > 0);

  // A frame may cover only a part of the screen, or stick out of it.
  const int height = std::max(gif->SHeight, frame.Top + frame.Height);
  const int width = std::max(gif->SWidth, frame.Left + frame.Width);
  check_picture_size(height, width);
  cv::Mat_<cv::Vec3b> samples(height, width, cv::Vec3b::all(255));
  std::vector<GifPixelType> line(frame.Width);
  for (const int row : rows_in_stored_order(frame)) {
    check(DGifGetLine(gif.get(), line.data(), frame.Width) == GIF_OK);
    for (int col = 0; col < frame.Width; ++col) {
      if (line[col] == transparent) continue;
      check(line[col] < palette->ColorCount);
      const GifColorType& colour = palette->Colors[line[col]];
      samples(frame.Top + row, frame.Left + col) = {colour.Blue, colour.Green, colour.Red};
    }
  }
  return {samples};
}

}  // namespace cnum::io
