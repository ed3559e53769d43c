#include "vm/io/frames.h"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/base/interrupts.h"
#include "vm/io/input_file.h"
#include "vm/io/naming.h"
#include "vm/io/picture.h"

namespace cnum::io {
namespace {

// The start of a pipe cannot be looked at and left for FFmpeg, and a stream of JPEGs starts as a still does.
bool is_video_by_name(const std::filesystem::path& file) {
  const std::string ending = ending_of(file);
  if (ending == ".mjpeg" || ending == ".mjpg") return true;
  std::error_code ignored;
  if (!std::filesystem::is_other(file, ignored)) return false;
  return kind_of(file) == FileKind::animation ? ending != ".gif" : !is_picture_ending(ending);
}

// Numbers count by their value, whatever zeros lead them.
bool comes_before(const std::string& a, const std::string& b) {
  const auto without_leading_zeros = [](const std::string& name) {
    std::string text;
    for (const char letter : name) {
      const bool follows_leading_zero =
          text.ends_with('0') && (text.size() == 1 || std::isdigit(static_cast<unsigned char>(text.end()[-2])) == 0);
      if (follows_leading_zero && std::isdigit(static_cast<unsigned char>(letter)) != 0) text.pop_back();
      text += letter;
    }
    return text;
  };
  return strverscmp(without_leading_zeros(a).c_str(), without_leading_zeros(b).c_str()) < 0;
}

}  // namespace

std::vector<std::string> files_named_by(const std::string& source) {
  std::error_code ignored;
  if (source.find_first_of("*?[") == std::string::npos || std::filesystem::exists(source, ignored)) return {source};
  glob_t matches{};
  glob(source.c_str(), 0, nullptr, &matches);
  std::vector<std::string> files(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  if (files.empty()) throw Error(fmt::format("no file fits the pattern {}", source));
  std::ranges::stable_sort(files, comes_before);
  return files;
}

FrameReader::FrameReader(const std::string& source, Communicator& communicator) : communicator_(&communicator) {
  if (communicator.is_root()) files_ = files_named_by(source);
}

bool FrameReader::advance() {
  ++index_;
  const bool has_frame = communicator_->broadcast_value(communicator_->is_root() && advance_here());
  name_ = communicator_->broadcast(name_, 0);
  const FrameTiming own = timing_here();
  timing_ = communicator_->broadcast_value(
      own.rate > 0 ? own : FrameTiming{static_cast<double>(index_) / kUsualFramesASecond});
  return has_frame;
}

FrameReader::OpenFile FrameReader::open_file(const std::string& file) {
  OpenFile open;
  if (!is_visual(kind_of(file))) return open;
  if (!is_video_by_name(file)) {
    InputFile input(file);
    open.bytes = std::make_unique<PictureBytes>(input);
    const std::string start = open.bytes->start();
    if (const std::optional<PictureFormat> format = picture_format(start)) {
      open.pictures = picture_codecs().open(*format, *open.bytes);
      return open;
    }
    if (!input.size() || !may_be_video(start)) refuse_as_picture(start);
  }
  open.video = animation_codec_for("video.mp4").decoder(file);  // Whatever the file's own ending.
  return open;
}

bool FrameReader::advance_here() {
  if (open_.pictures && ++page_ < open_.pictures->pages()) return true;
  while (true) {
    if (open_.video) picture_ = naming_the_file("read", file(), [&] { return open_.video->next(); });
    if (picture_) return true;
    open_.pictures.reset();  // Before its bytes.
    open_ = {};
    if (file_ + 1 == std::ssize(files_)) return false;
    name_ = files_[++file_];
    page_ = 0;
    open_ = naming_the_file("read", file(), [&] { return open_file(name_); });
    if (!open_.video) return true;
  }
}

FrameTiming FrameReader::timing_here() const {
  if (open_.video) return open_.video->timing();
  if (!open_.pictures || open_.pictures->pages() == 1) return {};
  const std::vector<double>& times = open_.pictures->times();
  if (times.empty() || times.back() == 0) return {};
  // A sum of delays is a little off, and would turn 25 frames a second into 24.999999999999996.
  const auto tidy = [](double number) { return std::round(number * 1e9) / 1e9; };
  return {tidy(times[page_]), tidy(static_cast<double>(open_.pictures->pages()) / times.back())};
}

// It looks ahead as far as the first colour, which in a source that has any is mostly in the first frame.
bool FrameReader::source_has_colour() const {
  if (open_.pictures ? has_colour(*open_.pictures) : picture_->colours() == 3) return true;
  return std::ranges::any_of(files_, [&](const std::string& other) {
    if (other == name_) return false;
    check_interrupt();
    std::error_code ignored;
    if (std::filesystem::is_other(other, ignored)) return true;  // A pipe can be read only once.
    try {
      const OpenFile open = open_file(other);
      if (open.pictures) return has_colour(*open.pictures);
      return open.video && open.video->next().value_or(Picture()).colours() == 3;
    } catch (const Error&) {
      return false;  // It is reported in its turn, after the frames before it.
    }
  });
}

ArrayPtr FrameReader::read_picture_here(const ReadOptions& options, Backend& backend) const {
  const Picture picture = open_.pictures ? open_.pictures->page(page_) : *picture_;
  if (options.color == Color::automatic && !has_colour_) has_colour_ = has_colour(picture) || source_has_colour();
  return array_from_picture(picture, has_colour_.value_or(false) ? among_coloured(picture, options) : options, backend);
}

Contents FrameReader::read(const ReadOptions& options, Backend& backend) const {
  const auto decode = [&] { return read_picture_here(options, backend.local()); };
  const bool is_picture = open_.pictures || picture_;
  const ArrayPtr picture = communicator_->split(is_picture ? naming_the_file("read", file(), decode) : nullptr, 0);
  Contents frame = picture ? Contents{picture} : read_array(file(), options, backend);
  const Index channels = frame.array->shape().channels;
  if (channels_.value_or(channels) != channels) {
    throw Error(
        fmt::format("cannot read {}: all frames need one number of channels, but frame {} has {} and the first had {}",
                    file(), index_, channels, *channels_));
  }
  channels_ = channels;
  return frame;
}

}  // namespace cnum::io
