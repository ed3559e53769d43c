// Reading GIFs, still or animated.
#include <gif_lib.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <sstream>
#include <vector>

#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

void check(bool sound) {
  if (!sound) throw_damaged("GIF");
}

std::vector<int> rows_in_stored_order(const GifImageDesc& frame) {
  using Passes = std::vector<std::pair<int, int>>;  // The first row and the step.
  std::vector<int> rows;
  for (const auto& [first, step] : frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
    for (int row = first; row < frame.Height; row += step) rows.push_back(row);
  }
  return rows;
}

// Each frame is painted onto what the one before left. What no frame covers is white.
class GifDecoder final : public FrameDecoder {
 public:
  explicit GifDecoder(std::unique_ptr<std::istream> bytes)
      : bytes_(std::move(bytes)), gif_(DGifOpen(bytes_.get(), read, nullptr)) {
    check(gif_ != nullptr);
  }

  std::optional<Picture> next() override {
    if (!paint_next()) return std::nullopt;
    return Picture{.shape = {screen_.rows, screen_.cols, 3}, .samples = {screen_.data, [](void*) {}}};
  }

  bool paint_next() {
    if (control_.DisposalMode == DISPOSE_BACKGROUND) screen_(area_) = kWhite;
    if (control_.DisposalMode == DISPOSE_PREVIOUS) covered_.copyTo(screen_(area_));
    if (!read_to_pixels()) return false;
    const GifImageDesc& frame = gif_->Image;
    const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif_->SColorMap;
    check(palette != nullptr && frame.Width > 0 && frame.Height > 0);
    if (screen_.empty()) {
      // The first frame may stick out of the screen.
      const int height = std::max(gif_->SHeight, frame.Top + frame.Height);
      const int width = std::max(gif_->SWidth, frame.Left + frame.Width);
      check_picture_size(height, width);
      screen_ = cv::Mat_<cv::Vec3b>(height, width, kWhite);
    }
    area_ = cv::Rect(frame.Left, frame.Top, frame.Width, frame.Height) & cv::Rect({}, screen_.size());
    if (area_.empty()) control_.DisposalMode = DISPOSE_DO_NOT;
    if (control_.DisposalMode == DISPOSE_PREVIOUS) covered_ = screen_(area_).clone();
    std::vector<GifPixelType> line(frame.Width);
    for (const int row : rows_in_stored_order(frame)) {
      check(DGifGetLine(gif_.get(), line.data(), frame.Width) == GIF_OK);
      for (int col = 0; row < area_.height && col < area_.width; ++col) {
        if (line[col] == control_.TransparentColor) continue;
        check(line[col] < palette->ColorCount);
        const GifColorType& colour = palette->Colors[line[col]];
        screen_(frame.Top + row, frame.Left + col) = {colour.Blue, colour.Green, colour.Red};
      }
    }
    return true;
  }

  const cv::Mat& screen() const { return screen_; }

 private:
  struct Close {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  static inline const cv::Vec3b kWhite = cv::Vec3b::all(255);

  static int read(GifFileType* gif, GifByteType* into, int count) {
    return static_cast<int>(
        static_cast<std::istream*>(gif->UserData)->read(reinterpret_cast<char*>(into), count).gcount());
  }

  // False at the file's end.
  bool read_to_pixels() {
    control_ = {.TransparentColor = NO_TRANSPARENT_COLOR};
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    while (true) {
      check(DGifGetRecordType(gif_.get(), &record) == GIF_OK);
      if (record != EXTENSION_RECORD_TYPE) break;
      int code = 0;
      GifByteType* block = nullptr;  // Its length, then its bytes.
      check(DGifGetExtension(gif_.get(), &code, &block) == GIF_OK);
      if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr) DGifExtensionToGCB(block[0], block + 1, &control_);
      while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block) == GIF_OK);
    }
    if (record == TERMINATE_RECORD_TYPE && !screen_.empty()) return false;
    // giflib would keep a description and a palette for every frame.
    GifFreeSavedImages(gif_.get());
    gif_->ImageCount = 0;
    check(record == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(gif_.get()) == GIF_OK);
    return true;
  }

  std::unique_ptr<std::istream> bytes_;
  std::unique_ptr<GifFileType, Close> gif_;
  GraphicsControlBlock control_{};
  cv::Mat_<cv::Vec3b> screen_;
  cv::Mat_<cv::Vec3b> covered_;
  cv::Rect area_;  // Of the last frame.
};

}  // namespace

Decoded decode_gif(std::string& bytes) {
  GifDecoder decoder(std::make_unique<std::istringstream>(std::move(bytes)));
  decoder.paint_next();
  return {decoder.screen()};
}

std::unique_ptr<FrameDecoder> gif_decoder(const std::string& file) {
  return std::make_unique<GifDecoder>(std::make_unique<std::ifstream>(file, std::ios::binary));
}

}  // namespace cnum::io
