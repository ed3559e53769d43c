#include "vm/io/picture_format.h"

#include <algorithm>
#include <array>
#include <string>

#include "backends/base/error.h"

namespace cnum::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::size_t at = 0;

  bool fits(std::string_view start) const { return start.size() >= at && start.substr(at).starts_with(bytes); }
};

constexpr std::array<std::pair<Signature, PictureFormat>, 14> kPictureSignatures{{
    {{"\x89PNG"}, PictureFormat::png},
    {{"\xFF\xD8"}, PictureFormat::jpeg},
    {{"GIF87a"}, PictureFormat::gif},
    {{"GIF89a"}, PictureFormat::gif},
    {{"II*\0"sv}, PictureFormat::tiff},
    {{"MM\0*"sv}, PictureFormat::tiff},
    {{"II+\0"sv}, PictureFormat::tiff},
    {{"MM\0+"sv}, PictureFormat::tiff},
    {{"\0\0\0\x0CjP  "sv}, PictureFormat::jpeg2000},
    {{"\xFF\x4F\xFF\x51"}, PictureFormat::jpeg2000},
    {{"v/1\1"}, PictureFormat::exr},
    {{"#?RADIANCE"}, PictureFormat::radiance},
    {{"#?RGBE"}, PictureFormat::radiance},
    {{"\x59\xA6\x6A\x95"}, PictureFormat::sun},
}};

struct OtherKind {
  Signature signature;
  std::string_view cause;
  bool for_ffmpeg = false;
};

constexpr std::string_view kIsVideo = "it is a video, which is read by: frames FILE as NAME ... end";
constexpr std::string_view kIsZip = "it is a zip archive; NumPy's arrays in one are read under the ending .npz";
constexpr std::string_view kIsHeif = "HEIF and AVIF are not supported; save it as PNG";
constexpr std::string_view kIsJpegXl = "JPEG XL is not supported; save it as PNG";
constexpr std::string_view kIsText = "it is text; a table is read under the ending .csv, .tsv or .txt";

// The first that fits counts.
constexpr std::array kOtherKinds{
    OtherKind{{"PK\3\4"}, kIsZip},
    OtherKind{{"PK\5\6"}, kIsZip},
    OtherKind{{"\x93NUMPY"}, "it is a NumPy array, which is read under the ending .npy"},
    OtherKind{{"\x1F\x8B"}, "it is compressed with gzip; unpack it first"},
    OtherKind{{"\x89HDF"}, "HDF5 is not supported; save the array as .npy"},
    OtherKind{{"MATLAB "}, "MAT-files are not supported; save the array as .csv or .npy"},
    OtherKind{{"%PDF"}, "PDF is not supported; save the page as PNG"},
    OtherKind{{"%!PS"}, "PostScript is not supported; save the page as PNG"},
    OtherKind{{"DICM", 128}, "DICOM is not supported; save it as TIFF or .npy"},
    OtherKind{{"SIMPLE  ="}, "FITS is not supported; save it as TIFF or .npy", true},
    OtherKind{{"8BPS"}, "Photoshop's format is not supported; save it as PNG or TIFF", true},
    OtherKind{{"ftyphei", 4}, kIsHeif},
    OtherKind{{"ftypmif1", 4}, kIsHeif},
    OtherKind{{"ftypavif", 4}, kIsHeif, true},
    OtherKind{{"\xFF\x0A"}, kIsJpegXl, true},
    OtherKind{{"JXL ", 4}, kIsJpegXl, true},
    OtherKind{{"WAVEfmt", 8}, "it is a sound"},
    OtherKind{{"\xFF\xFE"}, kIsText},
    OtherKind{{"\xFE\xFF"}, kIsText},
    OtherKind{{"ftyp", 4}, kIsVideo, true},
    OtherKind{{"moov", 4}, kIsVideo, true},
    OtherKind{{"AVI ", 8}, kIsVideo, true},
    OtherKind{{"\x1A\x45\xDF\xA3"}, kIsVideo, true},
    OtherKind{{"\x30\x26\xB2\x75"}, kIsVideo, true},
    OtherKind{{"\0\0\1\xBA"sv}, kIsVideo, true},
    OtherKind{{"\0\0\1\xB3"sv}, kIsVideo, true},
    OtherKind{{"G@\x11"}, kIsVideo, true},
    OtherKind{{"FLV\1"}, kIsVideo, true},
    OtherKind{{"OggS"}, kIsVideo, true},
    OtherKind{{"YUV4MPEG2"}, kIsVideo, true},
    OtherKind{{"#EXTM3U"}, kIsVideo, true},
    OtherKind{{"ffconcat"}, kIsVideo, true},
};

bool is_text(std::string_view start) {
  return std::ranges::none_of(start, [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < '\x1A'); });
}

// A table's first name may be P1 too, but no number follows that.
bool is_netpbm(std::string_view start) {
  const std::size_t next = start.find_first_not_of(" \t\r\n", 2);
  if (!start.starts_with('P') || next == 2 || next == std::string_view::npos) return false;
  if (start[1] == '7') return start.find("ENDHDR") != std::string_view::npos;
  return "123456Ff"sv.find(start[1]) != std::string_view::npos &&
         "#0123456789"sv.find(start[next]) != std::string_view::npos;
}

OtherKind other_kind(std::string_view start) {
  for (const OtherKind& kind : kOtherKinds) {
    if (kind.signature.fits(start)) return kind;
  }
  if (!is_text(start)) {
    return {{}, "its format is not supported; INPUT reads PNG, JPEG, GIF, TIFF, WebP, BMP, PGM and a few more", true};
  }
  return {{}, start.starts_with('<') ? "it is HTML, SVG or other markup, which is not supported" : kIsText};
}

}  // namespace

std::optional<PictureFormat> picture_format(std::string_view start) {
  for (const auto& [signature, format] : kPictureSignatures) {
    if (signature.fits(start)) return format;
  }
  if (start.starts_with("RIFF") && Signature{"WEBP", 8}.fits(start)) return PictureFormat::webp;
  if (start.starts_with("BM") && !is_text(start)) return PictureFormat::bmp;
  if (is_netpbm(start)) return PictureFormat::netpbm;
  return std::nullopt;
}

bool may_be_video(std::string_view start) { return other_kind(start).for_ffmpeg; }

void refuse_as_picture(std::string_view start) { throw Error(std::string(other_kind(start).cause)); }

}  // namespace cnum::io
