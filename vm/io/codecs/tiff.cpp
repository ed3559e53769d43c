// The pages of a TIFF file, and writing one.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "vm/io/codecs/samples.h"
#include "vm/io/codecs/tiff_handle.h"

namespace cnum::io {
namespace {

constexpr std::uint32_t kMetaMorphPlanes = 33629;  // A tag with an entry for each.

// How many planes the first directory says that the file has, in the words of ImageJ, tifffile or MetaMorph; or 1.
Index promised_planes(const TiffHandle& tiff) {
  std::uint32_t count = 0;
  if (void* entries = nullptr; TIFFFindField(tiff.get(), kMetaMorphPlanes, TIFF_ANY) != nullptr) {
    if (TIFFGetField(tiff.get(), kMetaMorphPlanes, &count, &entries) != 0) return count;
  }
  const char* field = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string text = field != nullptr ? field : "";
  const auto after = [&](std::string_view key) {
    const std::size_t at = text.find(key);
    return std::istringstream(at == std::string::npos ? "" : text.substr(at + key.size()));
  };
  if (text.starts_with("ImageJ=") && after("\nimages=") >> count) return count;
  if (!text.starts_with('{') || text.find("\"truncated\": true") == std::string::npos) return 1;
  double planes = 1.0 / tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH) / tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH) /
                  tiff.field(TIFFTAG_SAMPLESPERPIXEL);
  std::istringstream sides = after("\"shape\": [");
  for (char mark = ','; mark == ',' && sides >> count >> mark;) planes *= count;
  return std::llround(std::fmin(planes, UINT32_MAX));
}

class TiffFile final : public PictureFile {
 public:
  explicit TiffFile(const PictureBytes& bytes) : tiff_(bytes) {
    const std::uint64_t first = TIFFCurrentDirOffset(tiff_.get());
    const Index promised = promised_planes(tiff_);
    bool has_inner_directories = false;
    do {
      answer_interrupt();
      const auto type = tiff_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE);
      std::uint16_t count = 0;
      const std::uint64_t* offsets = nullptr;
      has_inner_directories |= TIFFGetField(tiff_.get(), TIFFTAG_SUBIFD, &count, &offsets) != 0;
      if ((type & FILETYPE_REDUCEDIMAGE) != 0) continue;
      if ((type & FILETYPE_MASK) != 0) throw_unsupported("a TIFF with a transparency mask as a page of its own");
      directories_.push_back(TIFFCurrentDirOffset(tiff_.get()));
      is_grey_ = is_grey_ && tiff_.field(TIFFTAG_SAMPLESPERPIXEL) < 3 &&
                 tiff_.field(TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_MINISBLACK;
    } while (tiff_.next_directory());
    if (directories_.empty()) {
      if (has_inner_directories) throw_unsupported("a TIFF whose pages are only previews, as in a camera's raw file,");
      directories_.push_back(first);
    }
    pages_ = std::ssize(directories_);
    if (pages_ == 1 && promised > 1) find_planes(promised, bytes.size());
  }

  Index pages() const override { return pages_; }
  bool declares_grey() const override { return is_grey_; }

  Picture page(Index number) override {
    tiff_.go_to_directory(directories_[plane_size_ > 0 ? 0 : number]);
    tiff_.shift_pixels(number * plane_size_);
    return decode_tiff_page(tiff_);
  }

 private:
  // Planes may follow the first one's pixels with no directories, as in all of ImageJ's stacks beyond 4 GB.
  void find_planes(Index count, std::uint64_t file_size) {
    TIFF* tiff = tiff_.get();
    tiff_.go_to_directory(directories_.front());
    if (tiff_.field(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || TIFFIsTiled(tiff) != 0) {
      if (TIFFFindField(tiff, kMetaMorphPlanes, TIFF_ANY) != nullptr) throw_unsupported("a compressed MetaMorph stack");
      return;
    }
    const std::uint64_t start = TIFFGetStrileOffset(tiff, 0);
    const std::uint64_t size =
        TIFFVStripSize64(tiff, tiff_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)) *
        (tiff_.field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? tiff_.field(TIFFTAG_SAMPLESPERPIXEL) : 1);
    // A program that saves one page of a stack may copy the stack's description, so its count needs some evidence.
    const std::uint64_t room = size == 0 || start > file_size ? 0 : (file_size - start) / size;
    const std::uint64_t directory = directories_.front();
    if (directory > start && (size == 0 || (directory - start) / size < static_cast<std::uint64_t>(count))) return;
    if (file_size == start + size) return;
    if (room < static_cast<std::uint64_t>(count)) throw_cut_off();
    plane_size_ = size;
    pages_ = count;
  }

  TiffHandle tiff_;
  std::vector<std::uint64_t> directories_;
  Index pages_ = 0;
  std::uint64_t plane_size_ = 0;  // In bytes, if the pages share a directory.
  bool is_grey_ = true;
};

}  // namespace

std::unique_ptr<PictureFile> open_tiff(const PictureBytes& bytes) { return std::make_unique<TiffFile>(bytes); }

Encoded encode_tiff(const Picture& picture) {
  Encoded bytes = room_to_encode(picture);
  {
    TiffHandle tiff(bytes);
    const auto set = [&](std::uint32_t tag, Index value) {
      TIFFSetField(tiff.get(), tag, static_cast<std::uint32_t>(value));
    };
    set(TIFFTAG_IMAGELENGTH, picture.shape.height);
    set(TIFFTAG_IMAGEWIDTH, picture.shape.width);
    set(TIFFTAG_SAMPLESPERPIXEL, picture.colours());
    set(TIFFTAG_BITSPERSAMPLE, 8 * bytes_a_sample(picture.type));
    set(TIFFTAG_PHOTOMETRIC, picture.colours() == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    set(TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff.get(), 0));
    with_small_type(picture.type, [&]<class Sample>(Sample) {
      for (Index row = 0; row < picture.shape.height; ++row) {
        answer_interrupt();
        std::vector<Sample> line(row_of<Sample>(picture, row), row_of<Sample>(picture, row + 1));
        for (std::size_t at = 0; picture.colours() == 3 && at < line.size(); at += 3) std::swap(line[at], line[at + 2]);
        tiff.check_pixels(TIFFWriteScanline(tiff.get(), line.data(), row, 0) == 1);
      }
    });
    tiff.check_pixels(TIFFFlush(tiff.get()) == 1);
  }
  return bytes;
}

}  // namespace cnum::io
