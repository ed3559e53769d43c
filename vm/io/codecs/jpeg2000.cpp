#include <openjpeg.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "vm/io/codecs/cursor.h"
#include "vm/io/codecs/samples.h"

namespace cnum::io {
namespace {

struct Jpeg2000Source {
  std::string bytes;
  std::size_t at = 0;
};

using Jpeg2000Stream = std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)>;

Jpeg2000Stream stream_of(Jpeg2000Source& source) {
  Jpeg2000Stream stream(opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
  if (!stream) throw std::bad_alloc();
  opj_stream_set_user_data(stream.get(), &source, nullptr);
  opj_stream_set_user_data_length(stream.get(), source.bytes.size());
  opj_stream_set_read_function(stream.get(), [](void* into, OPJ_SIZE_T count, void* data) -> OPJ_SIZE_T {
    auto& [bytes, at] = *static_cast<Jpeg2000Source*>(data);
    if (at >= bytes.size()) return -1;
    count = bytes.copy(static_cast<char*>(into), count, at);
    at += count;
    return count;
  });
  opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* data) {
    static_cast<Jpeg2000Source*>(data)->at += count;
    return count;
  });
  opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T at, void* data) -> OPJ_BOOL {
    static_cast<Jpeg2000Source*>(data)->at = at;
    return OPJ_TRUE;
  });
  return stream;
}

// Full-range BT.601, in place.
void from_sycc(const opj_image_t& image) {
  const opj_image_comp_t* parts = image.comps;
  const double middle = parts[0].sgnd != 0 ? 0 : 1 << (parts[0].prec - 1);
  const auto sample = [&](double exact) {
    return std::lround(std::clamp(exact, 0.0, std::ldexp(1, static_cast<int>(parts[0].prec)) - 1));
  };
  for (std::size_t i = 0; i < std::size_t{parts[0].h} * parts[0].w; ++i) {
    const double luma = parts[0].data[i], blue = parts[1].data[i] - middle, red = parts[2].data[i] - middle;
    parts[0].data[i] = static_cast<int>(sample(luma + 1.402 * red));
    parts[1].data[i] = static_cast<int>(sample(luma - 0.344136 * blue - 0.714136 * red));
    parts[2].data[i] = static_cast<int>(sample(luma + 1.772 * blue));
  }
}

Picture picture_of(const opj_image_t& image) {
  const std::span parts(image.comps, image.numcomps);
  const opj_image_comp_t& first = parts.front();
  for (const opj_image_comp_t& part : parts) {
    if (part.data == nullptr) throw_damaged("JPEG 2000");
    if (part.h != first.h || part.w != first.w || part.prec != first.prec || part.sgnd != first.sgnd) {
      throw_unsupported("a JPEG 2000 whose components differ in size or depth");
    }
  }
  if (image.color_space > OPJ_CLRSPC_SYCC) throw_unsupported("a JPEG 2000 in CMYK or e-YCC");
  const Index channels = std::ssize(parts);
  const Index colours = channels < 3 || image.color_space == OPJ_CLRSPC_GRAY ? 1 : 3;
  if (colours == 3 && image.color_space == OPJ_CLRSPC_SYCC) from_sycc(image);
  // A bare codestream has no way to name alpha, and Pillow and OpenCV leave it unnamed in a .jp2 too.
  const bool has_alpha = channels == colours + 1 || (channels > colours && parts[colours].alpha != 0);
  using enum SampleType;
  Picture picture = blank_picture({first.h, first.w, channels}, first.sgnd != 0   ? i32
                                                                : first.prec > 16 ? u32
                                                                : first.prec > 8  ? u16
                                                                                  : u8);
  picture.full_scale = std::ldexp(1, static_cast<int>(first.prec - first.sgnd)) - 1;
  picture.premultiplied = has_alpha && parts[colours].alpha == 2;
  picture.extra_bands = channels - colours - (has_alpha ? 1 : 0);
  with_sample_type(picture.type, [&]<class Sample>(Sample) {
    for (Index i = 0; i < channels; ++i) {
      Sample* to = row_of<Sample>(picture, 0) + (i < colours ? colours - 1 - i : i);
      for (Index at = 0; at < picture.shape.plane_cells(); ++at)
        to[at * channels] = static_cast<Sample>(parts[i].data[at]);
    }
  });
  return picture;
}

}  // namespace

Picture decode_jpeg2000(const PictureBytes& bytes) {
  Jpeg2000Source source{whole_file(bytes)};
  const Jpeg2000Stream stream = stream_of(source);
  std::string error;
  const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
      opj_create_decompress(source.bytes.starts_with('\xFF') ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
  if (!codec) throw std::bad_alloc();
  const auto keep_first = [](const char* text, void* kept) {
    auto& first = *static_cast<std::string*>(kept);
    if (first.empty()) first.assign(text, std::strcspn(text, "\n"));
  };
  opj_set_error_handler(codec.get(), keep_first, &error);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  opj_image_t* image = nullptr;
  const bool has_header =
      opj_setup_decoder(codec.get(), &parameters) != 0 && opj_read_header(stream.get(), codec.get(), &image) != 0;
  const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> owner(image, opj_image_destroy);
  if (!has_header) throw_damaged("JPEG 2000", error);
  check_picture_size(image->y1 - image->y0, image->x1 - image->x0);
  if (opj_decode(codec.get(), stream.get(), image) == 0 || opj_end_decompress(codec.get(), stream.get()) == 0) {
    throw_damaged("JPEG 2000", error);
  }
  return picture_of(*image);
}

}  // namespace cnum::io
