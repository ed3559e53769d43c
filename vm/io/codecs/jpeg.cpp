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
#include "vm/io/codecs/cursor.h"
#include "vm/io/codecs/samples.h"

namespace cnum::io {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;

// libjpeg is made to be left by a jump from its error handler, and keeps all that it owns in `common`.
[[noreturn]] void on_error(j_common_ptr common) {
  if (common->err->msg_code == JWRN_JPEG_EOF) throw_cut_off();
  if (common->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  std::array<char, JMSG_LENGTH_MAX> text{};
  common->err->format_message(common, text.data());
  constexpr std::array kRareKinds{JERR_BAD_PRECISION, JERR_SOF_UNSUPPORTED,      JERR_CONVERSION_NOTIMPL,
                                  JERR_EMPTY_IMAGE,   JERR_FRACT_SAMPLE_NOTIMPL, JERR_IMAGE_TOO_BIG};
  if (std::ranges::count(kRareKinds, common->err->msg_code) > 0) {
    throw_unsupported(std::string("this kind of JPEG (") + text.data() + ")");
  }
  constexpr int kJpegLsMarker = 0xF7;
  if (common->err->msg_code == JERR_UNKNOWN_MARKER && common->err->msg_parm.i[0] == kJpegLsMarker)
    throw_unsupported("JPEG-LS");
  throw_damaged("JPEG", text.data());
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

// With a jpeg_compress_struct or a jpeg_decompress_struct.
template <class Jpeg>
struct JpegSession {
  JpegSession() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
  ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&jpeg)); }

  jpeg_error_mgr errors{};
  Jpeg jpeg{};
};

// Further pictures after the first, as in MPO, are previews, depth maps or other views, and no pages.
class JpegFile final : public PictureFile {
 public:
  explicit JpegFile(const PictureBytes& bytes) : bytes_(whole_file(bytes)) {
    JpegSession<jpeg_decompress_struct> session;
    read_header(session.jpeg);
    is_grey_ = session.jpeg.out_color_space == JCS_GRAYSCALE;
  }

  bool declares_grey() const override { return is_grey_; }

  Picture page(Index /*number*/) override {
    JpegSession<jpeg_decompress_struct> session;
    jpeg_decompress_struct& jpeg = session.jpeg;
    read_header(jpeg);
    jpeg_progress_mgr progress{.progress_monitor = [](j_common_ptr) { answer_interrupt(); }};
    jpeg.progress = &progress;
    const bool cmyk = jpeg.out_color_space == JCS_CMYK;
    if (!is_grey_ && !cmyk) jpeg.out_color_space = JCS_EXT_BGR;
    const Picture picture = blank_picture({jpeg.image_height, jpeg.image_width, is_grey_ ? 1 : 3}, SampleType::u8);
    std::vector<JSAMPLE> inks(cmyk ? 4 * picture.shape.width : 0);
    const int orientation = orientation_of(jpeg);
    jpeg_start_decompress(&jpeg);
    for (Index row = 0; row < picture.shape.height; ++row) {
      JSAMPROW line = cmyk ? inks.data() : row_of(picture, row);
      jpeg_read_scanlines(&jpeg, &line, 1);
      if (cmyk) inks_to_colours(inks, row_of(picture, row));
    }
    jpeg_finish_decompress(&jpeg);
    return upright(picture, orientation);
  }

 private:
  void read_header(jpeg_decompress_struct& jpeg) const {
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes_.data()), bytes_.size());
    jpeg_save_markers(&jpeg, kExifMarker, 0xFFFF);
    jpeg_read_header(&jpeg, TRUE);
  }

  std::string bytes_;
  bool is_grey_;
};

// jpeg_mem_dest() would lose its buffer in an interrupt.
struct JpegDestination : jpeg_destination_mgr {
  static void start(j_compress_ptr jpeg) {
    auto& self = *static_cast<JpegDestination*>(jpeg->dest);
    self.free_in_buffer = std::size_t{1} << 16;
    self.bytes.resize(self.bytes.size() + self.free_in_buffer);
    self.next_output_byte = &self.bytes[self.bytes.size() - self.free_in_buffer];
  }

  static boolean grow(j_compress_ptr jpeg) {
    start(jpeg);
    return TRUE;
  }

  Encoded bytes;
};

}  // namespace

std::unique_ptr<PictureFile> open_jpeg(const PictureBytes& bytes) { return std::make_unique<JpegFile>(bytes); }

Encoded encode_jpeg(const Picture& picture) {
  JpegDestination destination{{nullptr, 0, JpegDestination::start, JpegDestination::grow, [](j_compress_ptr) {}},
                              room_to_encode(picture)};
  JpegSession<jpeg_compress_struct> session;
  jpeg_compress_struct& jpeg = session.jpeg;
  jpeg_create_compress(&jpeg);
  jpeg.dest = &destination;
  jpeg.image_height = picture.shape.height;
  jpeg.image_width = picture.shape.width;
  jpeg.input_components = static_cast<int>(picture.colours());
  jpeg.in_color_space = picture.colours() == 1 ? JCS_GRAYSCALE : JCS_EXT_BGR;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 95, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  for (Index row = 0; row < picture.shape.height; ++row) {
    answer_interrupt();
    JSAMPROW line = row_of(picture, row);
    jpeg_write_scanlines(&jpeg, &line, 1);
  }
  jpeg_finish_compress(&jpeg);
  destination.bytes.resize(destination.bytes.size() - destination.free_in_buffer);
  return std::move(destination.bytes);
}

}  // namespace cnum::io
