#include <algorithm>
#include <array>
#include <cstdio>  // Before jpeglib.h, which needs it.
#include <memory>
#include <vector>
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "backends/base/error.h"
#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;

// libjpeg is made to be left by a jump from its error handler, and keeps all that it owns in `common`.
[[noreturn]] void on_error(j_common_ptr common) {
  if (common->err->msg_code == JWRN_JPEG_EOF) throw_cut_off();
  if (common->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  std::array<char, JMSG_LENGTH_MAX> text{};
  common->err->format_message(common, text.data());
  throw Error(std::string("the JPEG data is damaged or of a rare kind (") + text.data() + ")");
}

// Stray bytes in the header and zeros after a scan are padding. Other bytes left over mean that decoding lost its way.
bool skipped_only_padding(const jpeg_decompress_struct& jpeg) {
  const JOCTET* end = jpeg.src->next_input_byte;
  return jpeg.input_scan_number == 0 ||
         std::all_of(end - jpeg.err->msg_parm.i[0], end, [](JOCTET byte) { return byte == 0; });
}

// After most warnings libjpeg goes on with made-up pixels.
void on_message(j_common_ptr common, int level) {
  const int code = common->err->msg_code;
  if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL) return;
  if (code == JWRN_EXTRANEOUS_DATA && skipped_only_padding(*reinterpret_cast<j_decompress_ptr>(common))) return;
  on_error(common);
}

int orientation_of(const jpeg_decompress_struct& jpeg) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with("Exif")) return orientation_in_exif(data);
  }
  return 1;
}

// JPEG files hold inks inverted, after Adobe: 255 is none.
void inks_to_colours(const std::vector<JSAMPLE>& inks, JSAMPLE* colours) {
  for (std::size_t pixel = 0; pixel < inks.size(); pixel += 4) {
    for (const int ink : {2, 1, 0}) *colours++ = (inks[pixel + ink] * inks[pixel + 3] + 127) / 255;
  }
}

}  // namespace

Decoded decode_jpeg(std::string& bytes) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(&jpeg,
                                                                                          jpeg_destroy_decompress);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, kExifMarker, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  check_picture_size(jpeg.image_height, jpeg.image_width);

  const bool grey = jpeg.out_color_space == JCS_GRAYSCALE;
  const bool cmyk = jpeg.out_color_space == JCS_CMYK;
  if (!grey && !cmyk) jpeg.out_color_space = JCS_EXT_BGR;
  cv::Mat samples(static_cast<int>(jpeg.image_height), static_cast<int>(jpeg.image_width), grey ? CV_8UC1 : CV_8UC3);
  std::vector<JSAMPLE> inks(cmyk ? std::size_t{4} * samples.cols : 0);
  const int orientation = orientation_of(jpeg);
  jpeg_start_decompress(&jpeg);
  for (int row = 0; row < samples.rows; ++row) {
    JSAMPROW line = cmyk ? inks.data() : samples.ptr(row);
    jpeg_read_scanlines(&jpeg, &line, 1);
    if (cmyk) inks_to_colours(inks, samples.ptr(row));
  }
  jpeg_finish_decompress(&jpeg);
  return {samples, orientation};
}

}  // namespace cnum::io
