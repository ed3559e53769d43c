// Reading GIFs, still or animated.
#include <gif_lib.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <vector>

#include "vm/io/codecs/canvas.h"
#include "vm/io/codecs/cursor.h"

namespace cnum::io {
namespace {

std::vector<int> rows_in_stored_order(const GifImageDesc& frame) {
  using Passes = std::vector<std::pair<int, int>>;  // The first row and the step.
  std::vector<int> rows;
  for (const auto& [first, step] : frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
    for (int row = first; row < frame.Height; row += step) rows.push_back(row);
  }
  return rows;
}

class GifFile final : public PictureFile {
 public:
  // It passes over every frame without decoding it.
  explicit GifFile(const PictureBytes& bytes) : cursor_(bytes), gif_(DGifOpen(this, read, nullptr)) {
    check(gif_ != nullptr);
    for (std::size_t start = cursor_.at(); read_to_pixels(); start = cursor_.at()) {
      answer_interrupt();
      const GifImageDesc& frame = gif_->Image;
      // The first frame may stick out of the screen.
      if (starts_.empty()) {
        size_ = {std::max(gif_->SHeight, frame.Top + frame.Height), std::max(gif_->SWidth, frame.Left + frame.Width)};
        check_picture_size(size_.height, size_.width);
      }
      starts_.push_back(start);
      add_duration(control_.DelayTime / 100.0);
      is_grey_ = is_grey_ && palette().is_grey();
      while (const std::size_t block = cursor_.byte()) cursor_.skip(block);
      // Some programs leave out the mark at the end. In an animation that cannot be told from being cut off.
      if (cursor_.left() == 0 && starts_.size() == 1 && control_.DelayTime == 0) break;
    }
    check(!starts_.empty());
  }

  Index pages() const override { return std::ssize(starts_); }
  bool declares_grey() const override { return is_grey_; }

  Picture page(Index number) override {
    return canvas_.frame(number, size_, [this](Index each) { return patch(each); });
  }

 private:
  struct Close {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  // An exception must not pass through giflib.
  static int read(GifFileType* gif, GifByteType* into, int count) {
    auto& self = *static_cast<GifFile*>(gif->UserData);
    try {
      std::ranges::copy(self.cursor_.take(count), into);
      return count;
    } catch (...) {
      self.failure_ = std::current_exception();
      return 0;
    }
  }

  void check(bool sound) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (!sound) throw_damaged("GIF");
  }

  // False at the file's end.
  bool read_to_pixels() {
    control_ = {.TransparentColor = NO_TRANSPARENT_COLOR};
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    while (true) {
      while (cursor_.peek(1)[0] == 0) cursor_.skip(1);  // Some programs end a block twice.
      check(DGifGetRecordType(gif_.get(), &record) == GIF_OK);
      if (record != EXTENSION_RECORD_TYPE) break;
      int code = 0;
      GifByteType* block = nullptr;  // Its length, then its bytes.
      check(DGifGetExtension(gif_.get(), &code, &block) == GIF_OK);
      if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr) DGifExtensionToGCB(block[0], block + 1, &control_);
      while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block) == GIF_OK);
    }
    if (record == TERMINATE_RECORD_TYPE) return false;
    // giflib would keep a description and a palette for every frame.
    GifFreeSavedImages(gif_.get());
    gif_->ImageCount = 0;
    check(record == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(gif_.get()) == GIF_OK);
    check(gif_->Image.Width > 0 && gif_->Image.Height > 0);
    return true;
  }

  Palette palette() const {
    const ColorMapObject* map = gif_->Image.ColorMap != nullptr ? gif_->Image.ColorMap : gif_->SColorMap;
    if (map == nullptr) throw_unsupported("a GIF with no palette");
    Palette palette;
    for (int i = 0; i < map->ColorCount; ++i) {
      palette.entries.push_back({map->Colors[i].Blue, map->Colors[i].Green, map->Colors[i].Red, 255});
    }
    if (const int transparent = control_.TransparentColor; transparent != NO_TRANSPARENT_COLOR) {
      palette.entries.resize(std::max(map->ColorCount, transparent + 1), {0, 0, 0, 255});
      palette.entries[transparent][3] = 0;
    }
    return palette;
  }

  Patch patch(Index number) {
    cursor_.seek(starts_[number]);
    check(read_to_pixels());
    const GifImageDesc& frame = gif_->Image;
    const Palette colours = palette();
    const Picture stored = blank_picture({frame.Height, frame.Width}, SampleType::u8);
    for (const int row : rows_in_stored_order(frame)) {
      answer_interrupt();
      GifPixelType* line = row_of(stored, row);
      check(DGifGetLine(gif_.get(), line, frame.Width) == GIF_OK);
      check(*std::max_element(line, line + frame.Width) < colours.entries.size());
    }
    const Disposal disposal = control_.DisposalMode == DISPOSE_BACKGROUND ? Disposal::clear
                              : control_.DisposalMode == DISPOSE_PREVIOUS ? Disposal::restore
                                                                          : Disposal::keep;
    return {through_palette(stored, colours), colours, frame.Top, frame.Left, true, disposal};
  }

  Cursor cursor_;
  std::exception_ptr failure_;
  std::unique_ptr<GifFileType, Close> gif_;
  GraphicsControlBlock control_{};
  std::vector<std::size_t> starts_;
  Shape size_;
  bool is_grey_ = true;
  Canvas canvas_;
};

}  // namespace

std::unique_ptr<PictureFile> open_gif(const PictureBytes& bytes) { return std::make_unique<GifFile>(bytes); }

}  // namespace cnum::io
