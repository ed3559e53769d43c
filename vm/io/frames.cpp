#include "vm/io/frames.h"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <cstring>

#include "backends/base/module.h"
#include "vm/io/input_file.h"
#include "vm/io/naming.h"
#include "vm/io/picture.h"

namespace cnum::io {
namespace {

const AnimationCodec& codec_for(const std::filesystem::path& file) {
  return *static_cast<const AnimationCodec*>(
      symbol_in_module(ending_of(file) == ".gif" ? "cnum_codecs" : "cnum_video", "cnum_animation_codec"));
}

// Videos have too many endings to list, so whatever is not known as a still is one.
bool has_frames(const std::filesystem::path& file) {
  const FileKind kind = kind_of(file);
  return kind == FileKind::animation || (kind == FileKind::picture && !is_picture_ending(ending_of(file)));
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

}  // namespace

FrameReader::FrameReader(const std::string& source, Communicator& communicator) : communicator_(&communicator) {
  if (communicator.is_root()) files_ = files_named_by(source);
}

bool FrameReader::advance() {
  ++index_;
  const bool has_frame = communicator_->broadcast_value(communicator_->is_root() && advance_here());
  name_ = communicator_->broadcast(name_, 0);
  return has_frame;
}

bool FrameReader::advance_here() {
  while (true) {
    if (decoder_) picture_ = naming_the_file("read", file(), [&] { return decoder_->next(); });
    if (picture_) break;
    decoder_.reset();
    if (file_ + 1 == std::ssize(files_)) return false;
    name_ = files_[++file_];
    if (!has_frames(name_)) break;
    decoder_ = naming_the_file("read", file(), [&] {
      if (InputFile(file()).size() == 0) throw Error("the file is empty");
      return codec_for(file()).decoder(file());
    });
  }
  return true;
}

Contents FrameReader::read(const ReadOptions& options, Backend& backend) const {
  const auto decode = [&] { return array_from_picture(*picture_, options, backend.local()); };
  const ArrayPtr picture = communicator_->split(picture_ ? naming_the_file("read", file(), decode) : nullptr, 0);
  return picture ? Contents{picture} : read_array(file(), options, backend);
}

AnimationWriter::AnimationWriter(std::filesystem::path file, double frames_a_second) : file_(std::move(file)) {
  naming_the_file("write", file_, [&] {
    output_ = std::make_unique<OutputFile>(file_);
    encoder_ = codec_for(file_).encoder(ending_of(file_), frames_a_second,
                                        [output = output_.get()](std::string_view bytes) { output->write(bytes); });
  });
}

void AnimationWriter::add(const Array& frame, const WriteOptions& options) {
  naming_the_file("write", file_, [&] {
    check_options(FileKind::animation, options);
    const Shape size{frame.shape().height, frame.shape().width};
    if (size_.value_or(size) != size) {
      throw Error(fmt::format("this frame is {}, but the first was {}; RESIZE or CROP makes them alike",
                              to_string(size), to_string(*size_)));
    }
    encoder_->add(samples_of(frame, ending_of(file_), options));
    size_ = size;
  });
}

void AnimationWriter::finish() {
  if (!size_) return;
  naming_the_file("write", file_, [&] {
    encoder_->finish();
    output_->commit();
  });
}

}  // namespace cnum::io
