#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>

#include <chrono>
#include <future>
#include <thread>

#include "vm/io/codecs/cursor.h"
#include "vm/io/codecs/samples.h"

namespace cnum::io {
namespace {

void check_webp(bool sound) {
  if (!sound) throw_damaged("WebP");
}

class WebpFile final : public PictureFile {
 public:
  explicit WebpFile(const PictureBytes& bytes)
      : bytes_(whole_file(bytes)),
        data_{reinterpret_cast<const std::uint8_t*>(bytes_.data()), bytes_.size()},
        parts_(WebPDemux(&data_), WebPDemuxDelete) {
    check_webp(parts_ != nullptr && WebPGetFeatures(data_.bytes, data_.size, &features_) == VP8_STATUS_OK);
    check_picture_size(features_.height, features_.width);
    if (WebPChunkIterator exif{}; WebPDemuxGetChunk(parts_.get(), "EXIF", 1, &exif) != 0) {
      orientation_ = orientation_in_exif({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
    }
    if (features_.has_animation == 0) return;
    WebPIterator frame{};
    check_webp(WebPDemuxGetFrame(parts_.get(), 1, &frame) != 0);
    do add_duration(frame.duration / 1000.0);
    while (WebPDemuxNextFrame(&frame) != 0);
  }

  Index pages() const override { return WebPDemuxGetI(parts_.get(), WEBP_FF_FRAME_COUNT); }

  Picture page(Index number) override {
    return upright(features_.has_animation != 0 ? frame(number) : still(), orientation_);
  }

 private:
  Picture still() const {
    Picture picture =
        blank_picture({features_.height, features_.width, features_.has_alpha != 0 ? 4 : 3}, SampleType::u8);
    const auto decode = picture.has_alpha() ? WebPDecodeBGRAInto : WebPDecodeBGRInto;
    check_webp(decode(data_.bytes, data_.size, row_of(picture, 0), picture.shape.cells(),
                      static_cast<int>(bytes_a_row(picture))) != nullptr);
    return picture;
  }

  Picture frame(Index number) {
    if (!animation_ || number + 1 < painted_) {
      const WebPAnimDecoderOptions options{.color_mode = MODE_BGRA};
      animation_.reset(WebPAnimDecoderNew(&data_, &options));
      check_webp(animation_ != nullptr);
      painted_ = 0;
    }
    for (int end = 0; painted_ <= number; ++painted_) {
      answer_interrupt();
      check_webp(WebPAnimDecoderGetNext(animation_.get(), &canvas_, &end) != 0);
    }
    Picture picture = blank_picture({features_.height, features_.width, 4}, SampleType::u8);
    std::copy_n(canvas_, picture.shape.cells(), row_of(picture, 0));
    return picture;
  }

  std::string bytes_;
  WebPData data_;
  std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> parts_;
  WebPBitstreamFeatures features_{};
  int orientation_ = 1;
  std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> animation_{nullptr, WebPAnimDecoderDelete};
  std::uint8_t* canvas_ = nullptr;  // The decoder's.
  Index painted_ = 0;
};

// It gives up once nobody holds `wanted` any more.
Encoded encode_lossless(const Picture& picture, std::weak_ptr<void> wanted) {
  WebPConfig config;
  WebPPicture webp;
  if (WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, 70) == 0 || WebPPictureInit(&webp) == 0) {
    throw Error("libwebp is of another version than cnum was built with");
  }
  const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> owner(&webp, WebPPictureFree);
  config.lossless = webp.use_argb = 1;
  webp.height = static_cast<int>(picture.shape.height);
  webp.width = static_cast<int>(picture.shape.width);
  if (WebPPictureAlloc(&webp) == 0) throw std::bad_alloc();
  const Index step = picture.colours() / 3;
  for (Index row = 0; row < webp.height; ++row) {
    const std::uint8_t* pixel = row_of(picture, row);
    for (Index col = 0; col < webp.width; ++col, pixel += picture.colours()) {
      webp.argb[row * webp.argb_stride + col] = 0xFF000000 | pixel[2 * step] << 16 | pixel[step] << 8 | pixel[0];
    }
  }
  WebPMemoryWriter written;
  WebPMemoryWriterInit(&written);
  const std::unique_ptr<WebPMemoryWriter, decltype(&WebPMemoryWriterClear)> memory(&written, WebPMemoryWriterClear);
  webp.writer = WebPMemoryWrite;
  webp.custom_ptr = &written;
  webp.user_data = &wanted;
  webp.progress_hook = [](int, const WebPPicture* own) {
    return static_cast<std::weak_ptr<void>*>(own->user_data)->expired() ? 0 : 1;
  };
  if (WebPEncode(&config, &webp) == 0) throw std::bad_alloc();  // With a size that fits, nothing else can fail.
  return {written.mem, written.mem + written.size};
}

}  // namespace

std::unique_ptr<PictureFile> open_webp(const PictureBytes& bytes) { return std::make_unique<WebpFile>(bytes); }

// libwebp may not call its hook for many seconds, so it works on a thread that an interrupt need not wait for.
Encoded encode_webp(const Picture& picture) {
  const auto wanted = std::make_shared<bool>();
  std::packaged_task<Encoded(const Picture&, std::weak_ptr<void>)> task(encode_lossless);
  std::future<Encoded> result = task.get_future();
  std::thread worker(std::move(task), picture, std::weak_ptr<void>(wanted));
  try {
    while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) answer_interrupt();
  } catch (...) {
    worker.detach();
    throw;
  }
  worker.join();
  return result.get();
}

}  // namespace cnum::io
