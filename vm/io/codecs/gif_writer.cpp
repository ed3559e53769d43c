// Writing animated GIFs. A frame of up to 256 colours, as every grey one is, is exact.
#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <vector>

#include "backends/base/error.h"
#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

constexpr int kColours = 256;

struct Indexed {
  std::array<GifColorType, kColours> palette{};
  int colours = 0;
  std::vector<GifPixelType> pixels;
};

GifColorType colour_at(const Picture& picture, Index pixel) {
  const auto* samples = static_cast<const std::uint8_t*>(picture.samples.get()) + pixel * picture.shape.channels;
  return picture.shape.channels == 1 ? GifColorType{*samples, *samples, *samples}
                                     : GifColorType{samples[2], samples[1], samples[0]};
}

// Before `count` pixels from `first` on: once in each million.
void poll_now_and_then(Index first, Index count, InterruptPoll poll) {
  if (first >> 20 != (first + count) >> 20) poll();
}

// False if there are too many colours.
bool index_exactly(const Picture& picture, Indexed& indexed, InterruptPoll poll) {
  std::unordered_map<int, GifPixelType> known;
  for (Index pixel = 0; pixel < picture.shape.plane_cells(); ++pixel) {
    poll_now_and_then(pixel, 1, poll);
    const GifColorType colour = colour_at(picture, pixel);
    const auto [entry, is_new] = known.try_emplace(colour.Red << 16 | colour.Green << 8 | colour.Blue, indexed.colours);
    if (is_new && indexed.colours == kColours) return false;
    if (is_new) indexed.palette[indexed.colours++] = colour;
    indexed.pixels[pixel] = entry->second;
  }
  return true;
}

Indexed indexed_from(const Picture& picture, InterruptPoll poll) {
  const Index count = picture.shape.plane_cells();
  Indexed indexed{.pixels = std::vector<GifPixelType>(count)};
  if (index_exactly(picture, indexed, poll)) return indexed;
  std::vector<GifByteType> planes(3 * count);
  for (Index pixel = 0; pixel < count; ++pixel) {
    poll_now_and_then(pixel, 1, poll);
    const GifColorType colour = colour_at(picture, pixel);
    planes[pixel] = colour.Red;
    planes[count + pixel] = colour.Green;
    planes[2 * count + pixel] = colour.Blue;
  }
  if (GifQuantizeBuffer(picture.shape.width, picture.shape.height, &indexed.colours, planes.data(), &planes[count],
                        &planes[2 * count], indexed.pixels.data(), indexed.palette.data()) != GIF_OK) {
    throw std::bad_alloc();
  }
  // giflib's palette has only 5 bits a sample, so its white is grey. The mean of each colour's pixels is nearer.
  std::array<std::array<Index, 4>, kColours> sums{};
  for (Index pixel = 0; pixel < count; ++pixel) {
    poll_now_and_then(pixel, 1, poll);
    std::array<Index, 4>& sum = sums[indexed.pixels[pixel]];
    for (int plane = 0; plane < 3; ++plane) sum[plane] += planes[plane * count + pixel];
    ++sum[3];
  }
  std::ranges::transform(sums, indexed.palette.begin(), [](const std::array<Index, 4>& sum) {
    const auto mean = [&](int plane) {
      return static_cast<GifByteType>((sum[plane] + sum[3] / 2) / std::max<Index>(sum[3], 1));
    };
    return GifColorType{mean(0), mean(1), mean(2)};
  });
  return indexed;
}

// Gathers what giflib writes, as an exception must not pass through it.
class GifBytes {
 public:
  GifBytes() : gif_(EGifOpen(&bytes_, append, nullptr)) {
    if (gif_ == nullptr) throw std::bad_alloc();
    EGifSetGifVersion(gif_.get(), true);
  }

  const std::string& bytes() const { return bytes_; }

  void put_header(int height, int width) {
    check(EGifPutScreenDesc(gif_.get(), width, height, 8, 0, nullptr));
    constexpr std::string_view kLoops = "NETSCAPE2.0";
    constexpr std::array<GifByteType, 3> kForever{1, 0, 0};
    check(EGifPutExtensionLeader(gif_.get(), APPLICATION_EXT_FUNC_CODE));
    check(EGifPutExtensionBlock(gif_.get(), kLoops.size(), kLoops.data()));
    check(EGifPutExtensionBlock(gif_.get(), kForever.size(), kForever.data()));
    check(EGifPutExtensionTrailer(gif_.get()));
  }

  void put_delay(int hundredths) {
    const GraphicsControlBlock control{DISPOSE_DO_NOT, false, hundredths, NO_TRANSPARENT_COLOR};
    std::array<GifByteType, 4> extension{};
    check(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE,
                           static_cast<int>(EGifGCBToExtension(&control, extension.data())), extension.data()));
  }

  void put_image(Indexed indexed, int height, int width, InterruptPoll poll) {
    const int bits = GifBitSize(indexed.colours);
    const ColorMapObject palette{1 << bits, bits, false, indexed.palette.data()};
    check(EGifPutImageDesc(gif_.get(), 0, 0, width, height, false, &palette));
    for (Index row = 0; row < height; ++row) {
      poll_now_and_then(row * width, width, poll);
      check(EGifPutLine(gif_.get(), &indexed.pixels[row * width], width));
    }
  }

 private:
  struct Close {
    void operator()(GifFileType* gif) const { EGifCloseFile(gif, nullptr); }
  };

  static int append(GifFileType* gif, const GifByteType* bytes, int count) {
    static_cast<std::string*>(gif->UserData)->append(reinterpret_cast<const char*>(bytes), count);
    return count;
  }

  void check(int status) const {
    if (status != GIF_OK) throw Error(std::string("giflib cannot encode it: ") + GifErrorString(gif_->Error));
  }

  std::string bytes_;
  std::unique_ptr<GifFileType, Close> gif_;
};

// Each frame is encoded apart and written whole, so an interrupt leaves no part of one.
class GifEncoder final : public FrameEncoder {
 public:
  explicit GifEncoder(EncoderSetup setup) : setup_(std::move(setup)) {}

  void add(const Picture& picture) override {
    const auto height = static_cast<int>(picture.shape.height);
    const auto width = static_cast<int>(picture.shape.width);
    GifBytes gif;
    if (frames_ == 0) gif.put_header(height, width);
    const auto end_of = [&](double frame) { return std::round(100 * frame / setup_.frames_a_second); };
    gif.put_delay(static_cast<int>(std::clamp(end_of(frames_ + 1) - end_of(frames_), 2.0, 65535.0)));
    gif.put_image(indexed_from(picture, setup_.poll), height, width, setup_.poll);
    setup_.write(gif.bytes());
    ++frames_;
  }

  void finish() override { setup_.write(";"); }

 private:
  EncoderSetup setup_;
  double frames_ = 0;
};

std::unique_ptr<FrameEncoder> gif_encoder(EncoderSetup setup) { return std::make_unique<GifEncoder>(std::move(setup)); }

}  // namespace

extern "C" __attribute__((visibility("default"))) const AnimationCodec cnum_animation_codec{nullptr, gif_encoder};

}  // namespace cnum::io
