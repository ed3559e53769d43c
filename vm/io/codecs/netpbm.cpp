// PBM, PGM and PPM as text or binary, PAM, and PFM. Binary pictures may follow each other, and are then pages.
#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "vm/io/codecs/cursor.h"
#include "vm/io/codecs/samples.h"

namespace cnum::io {
namespace {

bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

// A comment runs from # to the line's end.
void skip_blanks(Cursor& cursor) {
  for (bool in_comment = false; cursor.left() > 0; cursor.skip(1)) {
    const char letter = cursor.peek(1)[0];
    in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
    if (!in_comment && !is_blank(letter)) return;
  }
}

std::string take_word(Cursor& cursor) {
  skip_blanks(cursor);
  std::string word(cursor.take(1));
  while (cursor.left() > 0 && !is_blank(cursor.peek(1)[0]) && cursor.peek(1) != "#") word += cursor.take(1);
  return word;
}

template <class Number = Index>
Number take_number(Cursor& cursor) {
  const std::string word = take_word(cursor);
  Number number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || *end != '\0') throw_damaged("Netpbm");
  return number;
}

struct NetpbmPage {
  char kind = 0;  // The letter after P.
  Shape shape;
  Index maxval = 1;
  Index extra_bands = 0;
  double scale = 1;  // Of PFM; negative if that is little-endian.
  std::size_t start = 0;

  bool is_text() const { return kind <= '3'; }
  bool is_bitmap() const { return kind == '1' || kind == '4'; }
  bool is_float() const { return kind == 'F' || kind == 'f'; }
  int bits() const { return is_bitmap() ? 1 : is_float() ? 32 : maxval > 255 ? 16 : 8; }
  Index row_size() const { return (shape.width * shape.channels * bits() + 7) / 8; }
};

void read_pam_header(Cursor& cursor, NetpbmPage& page) {
  std::string type;
  for (std::string word = take_word(cursor); word != "ENDHDR"; word = take_word(cursor)) {
    if (word == "WIDTH") page.shape.width = take_number(cursor);
    if (word == "HEIGHT") page.shape.height = take_number(cursor);
    if (word == "DEPTH") page.shape.channels = take_number<std::uint16_t>(cursor);
    if (word == "MAXVAL") page.maxval = take_number(cursor);
    if (word == "TUPLTYPE") type = take_word(cursor);
  }
  const bool is_rgb = type.starts_with("RGB") || (type.empty() && page.shape.channels == 3);
  if (!is_rgb && !type.empty() && !type.starts_with("GRAYSCALE") && !type.starts_with("BLACKANDWHITE")) {
    throw_unsupported("a PAM of the type " + type);
  }
  page.extra_bands = page.shape.channels - (is_rgb ? 3 : 1) - (type.ends_with("_ALPHA") ? 1 : 0);
}

NetpbmPage read_netpbm_header(Cursor& cursor) {
  NetpbmPage page{.kind = cursor.take(2)[1]};
  if (page.kind == '7') {
    read_pam_header(cursor, page);
  } else {
    page.shape.width = take_number(cursor);
    page.shape.height = take_number(cursor);
    page.shape.channels = page.kind == '3' || page.kind == '6' || page.kind == 'F' ? 3 : 1;
    if (page.is_float()) page.scale = take_number<double>(cursor);
    if (!page.is_float() && !page.is_bitmap()) page.maxval = take_number(cursor);
  }
  if (page.maxval < 1 || page.maxval > 65535 || page.extra_bands < 0 || !std::isnormal(page.scale))
    throw_damaged("Netpbm");
  check_picture_size(page.shape.height, page.shape.width);
  // One blank ends the header. Only the size of the rest shows that it is the two bytes of a DOS line.
  const auto size = static_cast<std::size_t>(page.shape.height * page.row_size());
  if (!page.is_text()) cursor.skip(cursor.left() == size + 2 && cursor.peek(2) == "\r\n" ? 2 : 1);
  page.start = cursor.at();
  return page;
}

template <class Sample>
void read_netpbm_samples(Cursor& cursor, const NetpbmPage& page, const Picture& picture) {
  const Index channels = page.shape.channels;
  const Index colours = picture.colours();
  const int bits = page.bits();
  for (Index row = 0; row < page.shape.height; ++row) {
    answer_interrupt();
    const std::string_view line = page.is_text() ? "" : cursor.take(page.row_size());
    const auto sample_at = [&](Index i) -> Sample {
      if constexpr (std::is_floating_point_v<Sample>) {
        const std::string_view bytes = line.substr(4 * i, 4);
        return std::bit_cast<float>(page.scale < 0 ? little_endian(bytes) : big_endian(bytes)) / std::abs(page.scale);
      }
      if (page.kind == '1') skip_blanks(cursor);
      const Index sample = !page.is_text()    ? packed_sample(line.data(), i, bits)
                           : page.kind == '1' ? cursor.byte() - '0'
                                              : take_number(cursor);
      if (sample < 0 || sample > page.maxval) throw_damaged("Netpbm", "a sample is beyond maxval");
      return static_cast<Sample>(sample);
    };
    auto* to = row_of<Sample>(picture, page.is_float() ? page.shape.height - 1 - row : row);
    for (Index at = 0; at < page.shape.width * channels; at += channels) {
      for (Index i = 0; i < channels; ++i) to[at + (i < colours ? colours - 1 - i : i)] = sample_at(at + i);
    }
  }
}

class NetpbmFile final : public PictureFile {
 public:
  explicit NetpbmFile(const PictureBytes& bytes) : cursor_(bytes) {
    do {
      answer_interrupt();
      const NetpbmPage& page = pages_.emplace_back(read_netpbm_header(cursor_));
      if (page.is_text()) return;
      cursor_.skip(page.shape.height * page.row_size());
      skip_blanks(cursor_);
    } while (cursor_.left() > 1 && cursor_.peek(2) == std::string{'P', pages_.back().kind});
  }

  Index pages() const override { return std::ssize(pages_); }
  bool declares_grey() const override {
    return std::ranges::all_of(pages_, [](const NetpbmPage& page) { return page.shape.channels < 3; });
  }

  Picture page(Index number) override {
    const NetpbmPage& page = pages_[number];
    Picture picture = blank_picture(page.shape, page.is_float()     ? SampleType::f32
                                                : page.maxval > 255 ? SampleType::u16
                                                                    : SampleType::u8);
    picture.full_scale = static_cast<double>(page.maxval);
    picture.min_is_white = page.is_bitmap();
    picture.extra_bands = page.extra_bands;
    cursor_.seek(page.start);
    const auto read = [&]<class Sample>(Sample) { read_netpbm_samples<Sample>(cursor_, page, picture); };
    page.is_float() ? read(float{}) : with_small_type(picture.type, read);
    return picture;
  }

 private:
  Cursor cursor_;
  std::vector<NetpbmPage> pages_;
};

}  // namespace

std::unique_ptr<PictureFile> open_netpbm(const PictureBytes& bytes) { return std::make_unique<NetpbmFile>(bytes); }

// A full scale of 1 makes a PBM, in which a set bit is black.
Encoded encode_netpbm(const Picture& picture) {
  const Index width = picture.shape.width;
  const Index channels = picture.shape.channels;
  const bool is_bitmap = picture.full_scale == 1;
  Encoded bytes = room_to_encode(picture);
  fmt::format_to(std::back_inserter(bytes), "P{}\n{} {}\n",
                 is_bitmap       ? 4
                 : channels == 1 ? 5
                                 : 6,
                 width, picture.shape.height);
  if (!is_bitmap) fmt::format_to(std::back_inserter(bytes), "{}\n", picture.full_scale);
  with_small_type(picture.type, [&]<class Sample>(Sample) {
    for (Index row = 0; row < picture.shape.height; ++row) {
      answer_interrupt();
      const Sample* from = row_of<Sample>(picture, row);
      const std::size_t start = bytes.size();
      bytes.resize(start + (is_bitmap ? (width + 7) / 8 : bytes_a_row(picture)));
      std::uint8_t* to = &bytes[start];
      for (Index col = 0; is_bitmap && col < width; ++col) to[col / 8] |= (1 - from[col]) << (7 - col % 8);
      for (Index col = 0; !is_bitmap && col < width; ++col, from += channels) {
        for (Index i = channels - 1; i >= 0; --i) {
          if (sizeof(Sample) == 2) *to++ = from[i] >> 8;
          *to++ = from[i];
        }
      }
    }
  });
  return bytes;
}

}  // namespace cnum::io
