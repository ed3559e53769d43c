// The module's entry points.
#include <fmt/format.h>

#include <atomic>

#include "backends/base/error.h"
#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

std::atomic<void (*)()> host_check;

class Still final : public PictureFile {
 public:
  Still(const PictureBytes& bytes, Picture (*decode)(const PictureBytes&)) : bytes_(bytes), decode_(decode) {}

  Picture page(Index /*number*/) override { return decode_(bytes_); }

 private:
  const PictureBytes& bytes_;
  Picture (*decode_)(const PictureBytes&);
};

std::unique_ptr<PictureFile> open_picture(PictureFormat format, const PictureBytes& bytes) {
  switch (format) {
    case PictureFormat::bmp:
      return std::make_unique<Still>(bytes, decode_bmp);
    case PictureFormat::exr:
      return std::make_unique<Still>(bytes, decode_exr);
    case PictureFormat::gif:
      return open_gif(bytes);
    case PictureFormat::jpeg:
      return open_jpeg(bytes);
    case PictureFormat::jpeg2000:
      return std::make_unique<Still>(bytes, decode_jpeg2000);
    case PictureFormat::netpbm:
      return open_netpbm(bytes);
    case PictureFormat::png:
      return open_png(bytes);
    case PictureFormat::radiance:
      return std::make_unique<Still>(bytes, decode_radiance);
    case PictureFormat::sun:
      return std::make_unique<Still>(bytes, decode_sun);
    case PictureFormat::tiff:
      return open_tiff(bytes);
    case PictureFormat::webp:
      break;
  }
  return open_webp(bytes);
}

Encoded encode_picture(const Picture& picture, const std::string& ending) {
  if (ending == ".png") return encode_png(picture);
  if (ending == ".jpg" || ending == ".jpeg") return encode_jpeg(picture);
  if (ending == ".tif" || ending == ".tiff") return encode_tiff(picture);
  if (ending == ".webp") return encode_webp(picture);
  return ending == ".bmp" ? encode_bmp(picture) : encode_netpbm(picture);
}

}  // namespace

void answer_interrupt() { host_check.load()(); }

void throw_damaged(std::string_view format, std::string_view detail) {
  throw Error(
      fmt::format("the {} data is damaged or cut off{}", format, detail.empty() ? "" : fmt::format(" ({})", detail)));
}

void throw_cut_off() { throw Error("the file is cut off"); }

void throw_unsupported(std::string_view what) { throw Error(fmt::format("{} is not supported", what)); }

const PictureCodecs* cnum_picture_codecs(void (*check)()) {
  static constexpr PictureCodecs kCodecs{open_picture, encode_picture};
  host_check = check;
  return &kCodecs;
}

}  // namespace cnum::io
