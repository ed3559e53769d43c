#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>

#include "vm/io/codecs/cursor.h"
#include "vm/io/codecs/samples.h"

namespace cnum::io {
namespace {

// In a Picture's order. Further channels, such as depth, are its extra bands.
std::vector<std::string> exr_channels(const Imf::ChannelList& list, Index& extra_bands) {
  const auto has = [&](const char* name) { return list.findChannel(name) != nullptr; };
  if (has("RY") || has("BY")) throw_unsupported("an OpenEXR file in luminance and chroma");
  std::vector<std::string> names;
  if (has("R") && has("G") && has("B")) {
    names = {"B", "G", "R"};
  } else if (list.begin() != list.end()) {
    names = {has("Y") ? "Y" : list.begin().name()};
  }
  if (has("A") && names.front() != "A") names.emplace_back("A");
  for (auto each = list.begin(); each != list.end(); ++each) {
    if (each.channel().type == Imf::UINT || each.channel().xSampling * each.channel().ySampling != 1) {
      throw_unsupported("an OpenEXR file with integer or subsampled channels");
    }
    if (std::ranges::count(names, each.name()) > 0) continue;
    names.emplace_back(each.name());
    ++extra_bands;
  }
  if (names.empty()) throw_damaged("OpenEXR");
  return names;
}

}  // namespace

Picture decode_exr(const PictureBytes& bytes) try {
  const auto version = static_cast<int>(Cursor(bytes, 4).little(4));
  if (Imf::isMultiPart(version) || Imf::isNonImage(version))
    throw_unsupported("a deep OpenEXR file, or one of several parts,");
  Imf::StdISStream stream;
  stream.str(whole_file(bytes));
  Imf::InputFile file(stream, 0);
  const Imath::Box2i window = file.header().dataWindow();
  Index extra_bands = 0;
  const std::vector<std::string> names = exr_channels(file.header().channels(), extra_bands);
  Picture picture =
      blank_picture({Index{window.max.y} - window.min.y + 1, Index{window.max.x} - window.min.x + 1, std::ssize(names)},
                    SampleType::f32);
  picture.premultiplied = true;
  picture.extra_bands = extra_bands;
  Imf::FrameBuffer buffer;
  for (std::size_t i = 0; i < names.size(); ++i) {
    buffer.insert(names[i], Imf::Slice::Make(Imf::FLOAT, row_of<float>(picture, 0) + i, window,
                                             names.size() * sizeof(float), bytes_a_row(picture)));
  }
  file.setFrameBuffer(buffer);
  constexpr int kRows = 256;
  for (int row = window.min.y; row <= window.max.y; row += kRows) {
    answer_interrupt();
    file.readPixels(row, std::min(row + kRows - 1, window.max.y));
  }
  return picture;
} catch (const Iex::BaseExc&) {
  throw_damaged("OpenEXR");
}

}  // namespace cnum::io
