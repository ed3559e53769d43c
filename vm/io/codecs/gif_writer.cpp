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

// False if there are too many colours.
bool index_exactly(const Picture& picture, Indexed& indexed) {
  std::unordered_map<int, GifPixelType> known;
  for (Index pixel = 0; pixel < picture.shape.plane_cells(); ++pixel) {
    const GifColorType colour = colour_at(picture, pixel);
    const auto [entry, is_new] = known.try_emplace(colour.Red << 16 | colour.Green << 8 | colour.Blue, indexed.colours);
    if (is_new && indexed.colours == kColours) return false;
    if (is_new) indexed.palette[indexed.colours++] = colour;
    indexed.pixels[pixel] = entry->second;
  }
  return true;
}

Indexed indexed_from(const Picture& picture) {
  const Index count = picture.shape.plane_cells();
  Indexed indexed{.pixels = std::vector<GifPixelType>(count)};
  if (index_exactly(picture, indexed)) return indexed;
  std::vector<GifByteType> planes(3 * count);
  for (Index pixel = 0; pixel < count; ++pixel) {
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

class GifEncoder final : public FrameEncoder {
 public:
  GifEncoder(double frames_a_second, ByteSink sink)
      : frames_a_second_(frames_a_second), sink_(std::move(sink)), gif_(EGifOpen(&bytes_, append, nullptr)) {
    if (gif_ == nullptr) throw std::bad_alloc();
    EGifSetGifVersion(gif_.get(), true);
  }

  void add(const Picture& picture) override {
    const auto height = static_cast<int>(picture.shape.height);
    const auto width = static_cast<int>(picture.shape.width);
    if (frames_ == 0) begin(height, width);
    // Delays are in hundredths of a second, and browsers take less than 2 for 10.
    const auto end_of = [&](double frame) { return std::round(100 * frame / frames_a_second_); };
    const auto delay = static_cast<int>(std::clamp(end_of(frames_ + 1) - end_of(frames_), 2.0, 65535.0));
    const GraphicsControlBlock control{DISPOSE_DO_NOT, false, delay, NO_TRANSPARENT_COLOR};
    std::array<GifByteType, 4> extension{};
    check(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE,
                           static_cast<int>(EGifGCBToExtension(&control, extension.data())), extension.data()));

    Indexed indexed = indexed_from(picture);
    const int bits = GifBitSize(indexed.colours);
    const ColorMapObject palette{1 << bits, bits, false, indexed.palette.data()};
    check(EGifPutImageDesc(gif_.get(), 0, 0, width, height, false, &palette));
    for (Index row = 0; row < height; ++row) check(EGifPutLine(gif_.get(), &indexed.pixels[row * width], width));
    ++frames_;
    sink_(std::exchange(bytes_, {}));
  }

  void finish() override {
    gif_.reset();
    sink_(bytes_);
  }

 private:
  struct Close {
    void operator()(GifFileType* gif) const { EGifCloseFile(gif, nullptr); }
  };

  // Through a buffer, as an exception must not pass through giflib.
  static int append(GifFileType* gif, const GifByteType* bytes, int count) {
    static_cast<std::string*>(gif->UserData)->append(reinterpret_cast<const char*>(bytes), count);
    return count;
  }

  void check(int status) const {
    if (status != GIF_OK) throw Error(std::string("giflib cannot encode it: ") + GifErrorString(gif_->Error));
  }

  void begin(int height, int width) {
    check(EGifPutScreenDesc(gif_.get(), width, height, 8, 0, nullptr));
    constexpr std::string_view kLoops = "NETSCAPE2.0";
    constexpr std::array<GifByteType, 3> kForever{1, 0, 0};
    check(EGifPutExtensionLeader(gif_.get(), APPLICATION_EXT_FUNC_CODE));
    check(EGifPutExtensionBlock(gif_.get(), kLoops.size(), kLoops.data()));
    check(EGifPutExtensionBlock(gif_.get(), kForever.size(), kForever.data()));
    check(EGifPutExtensionTrailer(gif_.get()));
  }

  double frames_a_second_;
  ByteSink sink_;
  std::string bytes_;
  std::unique_ptr<GifFileType, Close> gif_;
  double frames_ = 0;
};

std::unique_ptr<FrameEncoder> gif_encoder(const std::string& /*ending*/, double frames_a_second, ByteSink sink) {
  return std::make_unique<GifEncoder>(frames_a_second, std::move(sink));
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const AnimationCodec cnum_animation_codec{gif_decoder, gif_encoder};

}  // namespace cnum::io
