// The pixels of one directory of a TIFF file, and what its tags say that they mean.
#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>

#include "vm/io/codecs/samples.h"
#include "vm/io/codecs/tiff_handle.h"

namespace cnum::io {
namespace {

SampleType tiff_sample_type(int format, int bits) {
  using enum SampleType;
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  if (is_unsigned && bits <= 16) return bits <= 8 ? u8 : u16;
  if (is_unsigned && (bits == 32 || bits == 64)) return bits == 32 ? u32 : u64;
  if (format == SAMPLEFORMAT_INT && (bits == 8 || bits == 16)) return bits == 8 ? i8 : i16;
  if (format == SAMPLEFORMAT_INT && (bits == 32 || bits == 64)) return bits == 32 ? i32 : i64;
  if (format == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 32 || bits == 64)) return bits == 64 ? f64 : f32;
  const char* kind = format == SAMPLEFORMAT_IEEEFP ? "floats"
                     : format > SAMPLEFORMAT_VOID  ? "complex numbers"
                                                   : "integers";
  throw_unsupported(fmt::format("a TIFF of {}-bit {}", bits, kind));
}

float from_half(std::uint16_t half) {
  const int exponent = half >> 10 & 31;
  const auto fraction = static_cast<float>(half & 1023);
  const float size = exponent == 31
                         ? (fraction == 0 ? HUGE_VALF : NAN)
                         : std::ldexp(fraction + (exponent > 0 ? 1024.0F : 0.0F), std::max(exponent, 1) - 25);
  return half >> 15 != 0 ? -size : size;
}

// Reads strips or tiles, each of all samples or of one.
class TiffBlocks {
 public:
  TiffBlocks(TiffHandle& tiff, const Shape& shape)
      : tiff_(tiff),
        tiled_(TIFFIsTiled(tiff.get()) != 0),
        bits_(tiff.field(TIFFTAG_BITSPERSAMPLE)),
        // Some programs fill the last strip up with rows that the picture lacks.
        height_(tiled_ ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                       : std::min<Index>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                         std::min(2 * shape.height + 256, kMaxPictureSide))),
        width_(tiled_ ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : shape.width),
        channels_(tiff.field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : shape.channels),
        row_size_((width_ * channels_ * bits_ + 7) / 8) {
    check_picture_size(tiled_ ? height_ : std::min(height_, shape.height), width_);
    block_.reset(static_cast<std::uint8_t*>(std::calloc(height_, row_size_)));
    if (!block_) throw std::bad_alloc();
  }

  // Sample `i` of a pixel goes to channel `places[i]`.
  void read_into(const Picture& picture, const std::vector<Index>& places) {
    const Shape& shape = picture.shape;
    for (Index first = 0; first < shape.channels; first += channels_) {
      for (Index top = 0; top < shape.height; top += height_) {
        for (Index left = 0; left < shape.width; left += width_) {
          answer_interrupt();
          const Index rows = std::min(height_, shape.height - top);
          read(tiled_ ? TIFFComputeTile(tiff_.get(), left, top, 0, first) : TIFFComputeStrip(tiff_.get(), top, first),
               rows);
          with_sample_type(picture.type, [&]<class Sample>(Sample) {
            for (Index row = 0; row < rows; ++row) {
              for (Index i = 0; i < channels_; ++i) {
                Sample* to = row_of<Sample>(picture, top + row) + left * shape.channels + places[first + i];
                copy_channel(block_.get() + row * row_size_, i, std::min(width_, shape.width - left), to,
                             shape.channels);
              }
            }
          });
        }
      }
    }
  }

 private:
  void read(std::uint32_t number, Index rows) {
    TIFF* tiff = tiff_.get();
    const tmsize_t size = (tiled_ ? height_ : rows) * row_size_;
    // A sparse file leaves out blocks of zeros.
    if (TIFFGetStrileOffset(tiff, number) == 0 && TIFFGetStrileByteCount(tiff, number) == 0) {
      std::memset(block_.get(), 0, size);
      return tiff_.check_pixels(true);
    }
    const int compression = tiff_.field(TIFFTAG_COMPRESSION);
    if (compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE) check_deflated(number);
    tiff_.check_pixels((tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number, block_.get(), size) == size);
  }

  // libtiff stops when it has enough bytes, and damaged data often gives too many before its checksum is reached.
  void check_deflated(std::uint32_t number) {
    TIFF* tiff = tiff_.get();
    const std::uint64_t stored = TIFFGetStrileByteCount(tiff, number);
    if (stored > TIFFGetSizeProc(tiff)(TIFFClientdata(tiff))) throw_cut_off();
    std::vector<std::uint8_t> raw(stored);
    const auto size = static_cast<tmsize_t>(stored);
    tiff_.check_pixels((tiled_ ? TIFFReadRawTile : TIFFReadRawStrip)(tiff, number, raw.data(), size) == size);
    if (tiff_.field(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB) TIFFReverseBits(raw.data(), size);
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!inflater) throw std::bad_alloc();
    std::size_t got = 0;
    if (libdeflate_zlib_decompress(inflater.get(), raw.data(), stored, block_.get(), height_ * row_size_, &got) !=
        LIBDEFLATE_SUCCESS) {
      throw_damaged("TIFF", "deflated data is wrong");
    }
  }

  template <class Sample>
  void copy_channel(const std::uint8_t* line, Index channel, Index count, Sample* to, Index stride) const {
    const auto copy = [&, step = channels_](const auto& sample_at) {
      for (Index col = 0; col < count; ++col) to[col * stride] = static_cast<Sample>(sample_at(col * step + channel));
    };
    if (bits_ == 8 * sizeof(Sample)) return copy([&](Index i) { return reinterpret_cast<const Sample*>(line)[i]; });
    if constexpr (std::is_same_v<Sample, float>) {
      copy([&](Index i) { return from_half(reinterpret_cast<const std::uint16_t*>(line)[i]); });
    }
    if constexpr (std::is_unsigned_v<Sample>) copy([&](Index i) { return packed_sample(line, i, bits_); });
  }

  TiffHandle& tiff_;
  bool tiled_;
  int bits_;
  Index height_;
  Index width_;
  Index channels_;
  Index row_size_;
  std::unique_ptr<std::uint8_t, decltype(&std::free)> block_{nullptr, std::free};
};

// The samples as they are stored, of which the first `colours` are colours or inks. Alpha is moved to just after them.
Picture read_tiff_samples(TiffHandle& tiff, Shape shape, int colours) {
  shape.channels = tiff.field(TIFFTAG_SAMPLESPERPIXEL);
  const int bits = tiff.field(TIFFTAG_BITSPERSAMPLE);
  if (shape.channels < colours || bits == 0) throw_damaged("TIFF", "too few samples a pixel");
  Picture picture = blank_picture(shape, tiff_sample_type(tiff.field(TIFFTAG_SAMPLEFORMAT), bits));
  if (picture.type <= SampleType::u16) picture.full_scale = (1 << bits) - 1;

  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  std::vector<std::uint16_t> extras(kinds, kinds + count);
  extras.resize(shape.channels - colours, EXTRASAMPLE_UNSPECIFIED);
  // Some programs, OpenCV among them, write RGBA with no word of the fourth sample.
  if (colours == 3 && extras.size() == 1 && tiff.lacks_extra_samples()) extras[0] = EXTRASAMPLE_UNASSALPHA;
  const auto alpha = std::ranges::find_if(extras, [](int kind) { return kind != EXTRASAMPLE_UNSPECIFIED; });
  picture.extra_bands = std::ranges::count(extras, EXTRASAMPLE_UNSPECIFIED);
  if (picture.extra_bands + 1 < std::ssize(extras)) throw_unsupported("a TIFF with several alphas");

  std::vector<Index> places(shape.channels);
  std::iota(places.begin(), places.end(), 0);
  if (colours >= 3) std::swap(places[0], places[2]);
  if (alpha != extras.end()) {
    const auto first = places.begin() + colours;
    std::rotate(first, first + 1, first + 1 + (alpha - extras.begin()));
    picture.premultiplied = *alpha == EXTRASAMPLE_ASSOCALPHA;
  }
  TiffBlocks(tiff, shape).read_into(picture, places);
  return picture;
}

// For samples that are yet to become colours.
void check_plain(const Picture& stored, std::string_view kind) {
  if (stored.type > SampleType::u16 || stored.extra_bands > 0 || stored.premultiplied) {
    throw_unsupported(
        fmt::format("a {} TIFF with further bands, weighted alpha, or other than up to 16 unsigned bits", kind));
  }
}

Picture decode_palette_page(TiffHandle& tiff, const Shape& size) {
  const Picture stored = read_tiff_samples(tiff, size, 1);
  check_plain(stored, "palette");
  const std::uint16_t *red = nullptr, *green = nullptr, *blue = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0) throw_damaged("TIFF", "no palette");
  Palette palette{.full_scale = 65535};
  std::uint16_t used_bits = 0;
  for (int i = 0; i <= stored.full_scale; ++i) {
    palette.entries.push_back({blue[i], green[i], red[i], 65535});
    used_bits |= blue[i] | green[i] | red[i];
  }
  // Many programs put colours of 8 bits into the high byte alone, and some into the low one.
  for (const int shift : {8, 0}) {
    if ((used_bits & ~(255 << shift)) != 0) continue;
    palette.full_scale = 255;
    for (auto& entry : palette.entries) {
      for (std::uint16_t& sample : entry) sample = sample >> shift & 255;
    }
    break;
  }
  return through_palette(stored, palette);
}

Picture decode_ink_page(TiffHandle& tiff, const Shape& size) {
  if (tiff.field(TIFFTAG_INKSET) != INKSET_CMYK || tiff.field(TIFFTAG_SAMPLESPERPIXEL) < 4) {
    throw_unsupported("a TIFF with other inks than CMYK");
  }
  const Picture inks = read_tiff_samples(tiff, size, 4);
  check_plain(inks, "CMYK");
  Picture picture = blank_picture({size.height, size.width, inks.shape.channels - 1}, inks.type);
  picture.full_scale = inks.full_scale;
  const auto full = static_cast<std::uint32_t>(inks.full_scale);
  with_small_type(inks.type, [&]<class Sample>(Sample) {
    const Sample* from = row_of<Sample>(inks, 0);
    auto* to = row_of<Sample>(picture, 0);
    for (Index pixel = 0; pixel < size.cells(); ++pixel, from += inks.shape.channels) {
      for (int ink = 0; ink < 3; ++ink) *to++ = ((full - from[ink]) * (full - from[3]) + full / 2) / full;
      if (inks.shape.channels == 5) *to++ = from[4];
    }
  });
  return picture;
}

// OpenCV writes floating-point colour so. The codec gives CIE XYZ, or Y alone.
Picture decode_log_page(TiffHandle& tiff, const Shape& size, int colours) {
  const int compression = tiff.field(TIFFTAG_COMPRESSION);
  if (compression != COMPRESSION_SGILOG && compression != COMPRESSION_SGILOG24) throw_damaged("TIFF");
  TIFFSetField(tiff.get(), TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
  Picture picture = read_tiff_samples(tiff, size, colours);
  for (Index pixel = 0; colours == 3 && pixel < size.cells(); ++pixel) {
    float* bgr = row_of<float>(picture, 0) + pixel * picture.shape.channels;
    const float z = bgr[0], y = bgr[1], x = bgr[2];
    bgr[0] = 0.055648F * x - 0.204043F * y + 1.057311F * z;
    bgr[1] = -0.969256F * x + 1.875991F * y + 0.041556F * z;
    bgr[2] = 3.240479F * x - 1.537150F * y - 0.498535F * z;
  }
  return picture;
}

// YCbCr and CIELAB, which libtiff turns into 8-bit RGB.
Picture decode_rendered_page(TiffHandle& tiff, const Shape& size) {
  std::array<char, 1024> reason{};
  if (tiff.field(TIFFTAG_SAMPLESPERPIXEL) != 3 || tiff.field(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT) {
    throw_unsupported("a YCbCr or CIELAB TIFF with other than three unsigned samples");
  }
  TIFFRGBAImage renderer{};
  if (TIFFRGBAImageBegin(&renderer, tiff.get(), 1, reason.data()) == 0) {
    throw_unsupported(fmt::format("this kind of TIFF ({})", reason.data()));
  }
  const std::unique_ptr<TIFFRGBAImage, decltype(&TIFFRGBAImageEnd)> owner(&renderer, TIFFRGBAImageEnd);
  renderer.req_orientation = renderer.orientation;  // So it flips nothing; it cannot transpose.
  Picture picture = blank_picture({size.height, size.width, 4}, SampleType::u8);
  auto* pixels = static_cast<std::uint32_t*>(picture.samples.get());
  // libtiff takes an uncompressed tile for damaged unless its buffer has just that size, but rounds its own up.
  const bool has_plain_tiles = TIFFIsTiled(tiff.get()) != 0 && tiff.field(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
  if (has_plain_tiles && TIFFTileSize64(tiff.get()) > TIFFGetSizeProc(tiff.get())(&tiff)) throw_cut_off();
  std::vector<std::uint8_t> tile(has_plain_tiles ? TIFFTileSize64(tiff.get()) : 0);
  if (!tile.empty()) TIFFReadBufferSetup(tiff.get(), tile.data(), std::ssize(tile));
  const bool succeeded = TIFFRGBAImageGet(&renderer, pixels, size.width, size.height) != 0;
  if (!tile.empty()) TIFFReadBufferSetup(tiff.get(), nullptr, 1);
  tiff.check_pixels(succeeded);
  std::uint8_t* to = row_of(picture, 0);
  for (const std::uint32_t pixel : std::span(pixels, size.cells())) {
    for (const std::uint32_t sample : {TIFFGetB(pixel), TIFFGetG(pixel), TIFFGetR(pixel), TIFFGetA(pixel)})
      *to++ = sample;
  }
  return picture;
}

Picture decode_as_stored(TiffHandle& tiff, const Shape& size) {
  const int compression = tiff.field(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0)
    throw_unsupported(fmt::format("a TIFF with compression {}", compression));
  const bool is_fax = compression >= COMPRESSION_CCITTRLE && compression <= COMPRESSION_CCITTFAX4;
  std::uint16_t photometric = is_fax ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
  TIFFGetField(tiff.get(), TIFFTAG_PHOTOMETRIC, &photometric);
  switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK: {
      Picture picture = read_tiff_samples(tiff, size, 1);
      picture.min_is_white = photometric == PHOTOMETRIC_MINISWHITE;
      return picture;
    }
    case PHOTOMETRIC_RGB:
      return read_tiff_samples(tiff, size, 3);
    case PHOTOMETRIC_PALETTE:
      return decode_palette_page(tiff, size);
    case PHOTOMETRIC_SEPARATED:
      return decode_ink_page(tiff, size);
    case PHOTOMETRIC_YCBCR:
      if (compression != COMPRESSION_JPEG || tiff.field(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG) break;
      TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      return read_tiff_samples(tiff, size, 3);
    case PHOTOMETRIC_CIELAB:
      break;
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
      return decode_log_page(tiff, size, photometric == PHOTOMETRIC_LOGL ? 1 : 3);
    default:
      throw_unsupported(fmt::format("a TIFF with photometric interpretation {}", photometric));
  }
  return decode_rendered_page(tiff, size);
}

}  // namespace

Picture decode_tiff_page(TiffHandle& tiff) {
  const Shape size{tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH), tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)};
  check_picture_size(size.height, size.width);
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) throw_unsupported("a TIFF with a volume in one page");
  return upright(decode_as_stored(tiff, size), tiff.field(TIFFTAG_ORIENTATION));
}

}  // namespace cnum::io
