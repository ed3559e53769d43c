// PNG, still or animated. libpng knows nothing of animation, so each frame is handed to it as a file of its own.
#include <libdeflate.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "vm/io/codecs/canvas.h"
#include "vm/io/codecs/cursor.h"

namespace cnum::io {
namespace {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

// libpng is made to be left by a jump from its handlers, and keeps all that it owns in `png`.
[[noreturn]] void on_png_error(png_structp png, const char* message) {
  if (png_get_error_ptr(png) == nullptr) throw_damaged("PNG", message);
  throw Error(std::string("libpng cannot encode it: ") + message);
}

// A wrong checksum of the pixels is only a warning if it comes after the last row.
void on_png_warning(png_structp png, const char* message) {
  if (std::string_view(message).ends_with("incorrect data check")) on_png_error(png, message);
}

struct PngReader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_png_error, on_png_warning);
  png_infop info = png_create_info_struct(png);
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct PngWriter {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_png_error, on_png_warning);
  png_infop info = png_create_info_struct(png);
  ~PngWriter() { png_destroy_write_struct(&png, &info); }
};

void use_our_sample_order(png_structp png) {
  png_set_bgr(png);
  if (std::endian::native == std::endian::little) png_set_swap(png);
}

// The samples as they are stored. The chunks' checksums are not looked at.
Picture decode_png_stream(std::string_view stream) {
  const PngReader reader;
  const auto& [png, info] = reader;
  if (info == nullptr) throw std::bad_alloc();
  png_set_read_fn(png, &stream, [](png_structp from, png_bytep into, std::size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(from));
    if (rest.size() < count) throw_cut_off();
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(into), count));
  });
  png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
  png_set_user_limits(png, kMaxPictureSide, kMaxPictureSide);
  png_read_info(png, info);
  const int bits = png_get_bit_depth(png, info);
  Picture picture =
      blank_picture({png_get_image_height(png, info), png_get_image_width(png, info), png_get_channels(png, info)},
                    bits == 16 ? SampleType::u16 : SampleType::u8);
  picture.full_scale = (1 << bits) - 1;
  png_set_packing(png);
  use_our_sample_order(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  for (Index i = 0; i < passes * picture.shape.height; ++i) {
    answer_interrupt();
    png_read_row(png, bytes_of_row(picture, i % picture.shape.height), nullptr);
  }
  png_read_end(png, nullptr);
  return picture;
}

// `key` has the red, green and blue, or the grey, that stands for transparent.
Picture with_key_transparent(const Picture& stored, std::string_view key) {
  Picture picture = with_alpha(stored);
  const Index colours = picture.colours();
  std::array<std::uint32_t, 3> transparent{};
  for (Index i = 0; i < colours; ++i) transparent[colours - 1 - i] = big_endian(key.substr(2 * i, 2));
  with_small_type(picture.type, [&]<class Sample>(Sample) {
    auto* pixel = row_of<Sample>(picture, 0);
    for (const Sample* end = pixel + picture.shape.cells(); pixel != end; pixel += colours + 1) {
      if (std::equal(pixel, pixel + colours, transparent.begin())) pixel[colours] = 0;
    }
  });
  return picture;
}

void append_chunk(std::string& stream, std::string_view type, std::string_view data) {
  for (const int shift : {24, 16, 8, 0}) stream += static_cast<char>(data.size() >> shift);
  stream.append(type).append(data).append(4, '\0');
}

class PngFile final : public PictureFile {
 public:
  explicit PngFile(const PictureBytes& bytes) : cursor_(bytes) {
    if (cursor_.take(kPngSignature.size()) != kPngSignature) throw_damaged("PNG");
    if (next_type() == "CgBI") throw_unsupported("Apple's variant of PNG (CgBI)");
    if (next_type() != "IHDR" || (header_ = take_chunk()).size() != 13) throw_damaged("PNG");
    size_ = size_in(header_);
    check_picture_size(size_.height, size_.width);
    std::optional<std::size_t> promised_frames;
    for (std::string type = next_type(); type != "IEND"; type = next_type()) {
      answer_interrupt();
      if (type == "PLTE") {
        colours_ = take_chunk();
      } else if (type == "tRNS") {
        transparency_ = take_chunk();
      } else if (type == "eXIf") {
        orientation_ = orientation_in_exif(take_chunk());
      } else if (type == "acTL" && first_pixels_ == 0) {
        promised_frames = big_endian(take_chunk().substr(0, 4));
      } else if (type == "fcTL" && promised_frames) {
        add_frame();
      } else {
        if (type == "IDAT" && first_pixels_ == 0) first_pixels_ = cursor_.at();
        if (type != "IDAT" && std::islower(static_cast<unsigned char>(type[0])) == 0) {
          take_chunk();
          throw_unsupported("a PNG with a chunk " + type);
        }
        skip_chunk();
      }
    }
    skip_chunk();
    if (first_pixels_ == 0 || promised_frames.value_or(0) != frames_.size()) throw_damaged("PNG");
  }

  Index pages() const override { return std::max<Index>(std::ssize(frames_), 1); }

  bool declares_grey() const override {
    return has_palette() ? palette().is_grey() : (header_[9] & PNG_COLOR_MASK_COLOR) == 0;
  }

  Picture page(Index number) override {
    if (frames_.empty()) return upright(decode(first_pixels_, header_), orientation_);
    const Picture frame = canvas_.frame(number, size_, [this](Index each) { return patch(each); });
    const bool is_opaque = transparency_.empty() && (header_[9] & PNG_COLOR_MASK_ALPHA) == 0;
    return upright(is_opaque && frame.has_alpha() ? with_gaps_filled(frame) : frame, orientation_);
  }

 private:
  static Shape size_in(std::string_view data) { return {big_endian(data.substr(4, 4)), big_endian(data.substr(0, 4))}; }

  std::string next_type() { return std::string(cursor_.peek(8).substr(4)); }

  void skip_chunk() { cursor_.skip(std::size_t{cursor_.big(4)} + 8); }

  // Its data.
  std::string_view take_chunk() {
    const std::size_t size = cursor_.big(4);
    const std::string_view chunk = cursor_.take(size + 8);
    if (libdeflate_crc32(0, chunk.data(), size + 4) != big_endian(chunk.substr(size + 4))) {
      throw_damaged("PNG", "a checksum is wrong");
    }
    return chunk.substr(4, size);
  }

  void add_frame() {
    frames_.push_back(cursor_.at());
    const std::string_view control = take_chunk();
    if (control.size() != 26) throw_damaged("PNG");
    const double parts = big_endian(control.substr(22, 2));
    add_duration(big_endian(control.substr(20, 2)) / (parts == 0 ? 100 : parts));
  }

  bool has_palette() const { return header_[9] == PNG_COLOR_TYPE_PALETTE; }

  Palette palette() const {
    Palette palette;
    for (std::size_t i = 0; i < colours_.size() / 3; ++i) {
      const auto* colour = reinterpret_cast<const std::uint8_t*>(colours_.data()) + 3 * i;
      const auto alpha = static_cast<std::uint8_t>(i < transparency_.size() ? transparency_[i] : '\xFF');
      palette.entries.push_back({colour[2], colour[1], colour[0], alpha});
    }
    return palette;
  }

  // In a file that has no transparency, what a frame clears has samples of 0. Pillow counts on that in what it writes.
  Picture with_gaps_filled(const Picture& frame) const {
    if (has_palette() && frame.indices) return through_palette(*frame.indices, palette());
    Picture filled = with_alpha(frame);
    with_small_type(frame.type, [&]<class Sample>(Sample) {
      for (Index at = frame.colours(); at < frame.shape.cells(); at += frame.shape.channels) {
        row_of<Sample>(filled, 0)[at] = static_cast<Sample>(frame.full_scale);
      }
    });
    return filled;
  }

  // The pixels in the chunks from `start` up to the next frame.
  Picture decode(std::size_t start, std::string_view header) {
    std::string stream(kPngSignature);
    append_chunk(stream, "IHDR", header);
    if (has_palette()) append_chunk(stream, "PLTE", colours_);
    cursor_.seek(start);
    if (frames_.empty()) stream.reserve(stream.size() + cursor_.left());
    for (std::string type = next_type(); type != "IEND" && type != "fcTL"; type = next_type()) {
      answer_interrupt();
      if (type != "IDAT" && type != "fdAT") {
        skip_chunk();
        continue;
      }
      const std::string_view data = take_chunk();
      append_chunk(stream, "IDAT", type == "IDAT" ? data : data.substr(std::min<std::size_t>(4, data.size())));
    }
    append_chunk(stream, "IEND", {});
    Picture stored = decode_png_stream(stream);
    if (has_palette()) return through_palette(stored, palette());
    const bool has_key = !stored.has_alpha() && std::ssize(transparency_) == 2 * stored.colours();
    return has_key ? with_key_transparent(stored, transparency_) : stored;
  }

  Patch patch(Index number) {
    cursor_.seek(frames_[number]);
    const std::string control(take_chunk());
    const Shape size = size_in(control.substr(4));
    const Shape corner = size_in(control.substr(12));
    const auto disposal = static_cast<Disposal>(control[24]);
    if (corner.height + size.height > size_.height || corner.width + size.width > size_.width ||
        disposal > Disposal::restore) {
      throw_damaged("PNG");
    }
    return {decode(cursor_.at(), control.substr(4, 8) + header_.substr(8)),
            palette(),
            corner.height,
            corner.width,
            control[25] != 0,
            disposal};
  }

  Cursor cursor_;
  std::string header_;
  std::string colours_;
  std::string transparency_;
  Shape size_;
  int orientation_ = 1;
  std::size_t first_pixels_ = 0;
  std::vector<std::size_t> frames_;  // Pixels before the first are for viewers that know no animation, and no frame.
  Canvas canvas_;
};

}  // namespace

std::unique_ptr<PictureFile> open_png(const PictureBytes& bytes) { return std::make_unique<PngFile>(bytes); }

Encoded encode_png(const Picture& picture) {
  Encoded bytes = room_to_encode(picture);
  const PngWriter writer;
  const auto& [png, info] = writer;
  if (info == nullptr) throw std::bad_alloc();
  const auto append = [](png_structp to, png_bytep data, std::size_t count) {
    auto& all = *static_cast<Encoded*>(png_get_io_ptr(to));
    all.insert(all.end(), data, data + count);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, picture.shape.width, picture.shape.height, picture.type == SampleType::u8 ? 8 : 16,
               picture.colours() == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // Several times as fast as the defaults, and nearly as small.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
  png_set_compression_level(png, Z_BEST_SPEED);
  png_set_compression_strategy(png, Z_RLE);
  png_write_info(png, info);
  use_our_sample_order(png);
  for (Index row = 0; row < picture.shape.height; ++row) {
    answer_interrupt();
    png_write_row(png, bytes_of_row(picture, row));
  }
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace cnum::io
