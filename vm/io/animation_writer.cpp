#include "vm/io/animation_writer.h"

#include <fmt/format.h>

#include <cmath>

#include "backends/base/module.h"
#include "vm/io/input_file.h"
#include "vm/io/naming.h"
#include "vm/io/output_file.h"
#include "vm/io/picture.h"

namespace cnum::io {
namespace {

namespace fs = std::filesystem;

bool is_gif(const fs::path& file) { return ending_of(file) == ".gif"; }

// A GIF's delays are in hundredths of a second, and browsers take less than 2 for 10. WebM counts in milliseconds.
double highest_rate_of(const fs::path& file) { return is_gif(file) ? 50 : ending_of(file) == ".mp4" ? 1e6 : 1000; }

}  // namespace

const AnimationCodec& animation_codec_for(const fs::path& file) {
  return *static_cast<const AnimationCodec*>(
      symbol_in_module(is_gif(file) ? "cnum_codecs" : "cnum_video", "cnum_animation_codec"));
}

void check_frame_rate(const fs::path& file, FrameRate rate) {
  if (rate.is_of_source || rate.per_second <= highest_rate_of(file)) return;
  naming_the_file("write", file, [&] {
    throw Error(fmt::format("a {} file has at most {} frames a second, but fps= is {}; lower it, or use .mp4",
                            ending_of(file), highest_rate_of(file), rate.per_second));
  });
}

// An encoder with the file that it fills.
struct AnimationWriter::Draft {
  Draft(const fs::path& place, const fs::path& file, double frames_a_second)
      : output(place),
        encoder(animation_codec_for(file).encoder({.ending = ending_of(file),
                                                   .frames_a_second = frames_a_second,
                                                   .write = [this](std::string_view bytes) { output.write(bytes); },
                                                   .seek = [this](std::int64_t position) { output.seek(position); },
                                                   .poll = check_interrupt})) {}

  void finish() {
    if (!std::exchange(is_finished, true)) encoder->finish();
  }

  OutputFile output;
  std::unique_ptr<FrameEncoder> encoder;
  bool is_finished = false;
};

AnimationWriter::AnimationWriter(fs::path file, FrameRate rate) : file_(std::move(file)), rate_(rate.per_second) {
  check_frame_rate(file_, rate);
  naming_the_file("write", file_, [&] {
    if (!is_gif(file_) && !is_replaceable(file_)) device_ = std::make_unique<OutputFile>(file_);
    draft_ = new_draft();
  });
}

AnimationWriter::~AnimationWriter() = default;

// A video's header is completed last, so one for a pipe or device grows in a temporary file that is never committed.
std::unique_ptr<AnimationWriter::Draft> AnimationWriter::new_draft() const {
  std::error_code no_folder;
  const fs::path place = device_ ? fs::temp_directory_path(no_folder) / random_draft_name() : file_;
  if (no_folder) throw Error("a video for a pipe or device needs a temporary folder, and TMPDIR names none");
  return std::make_unique<Draft>(place, file_, std::min(rate_, highest_rate_of(file_)));
}

void AnimationWriter::add(const Array& frame, const WriteOptions& options) {
  naming_the_file("write", file_, [&] {
    check_options(FileKind::animation, options);
    const Shape size{frame.shape().height, frame.shape().width};
    if (size_.value_or(size) != size) {
      throw Error(fmt::format("this frame is {}, but the first was {}; RESIZE or CROP makes them alike",
                              to_string(size), to_string(*size_)));
    }
    const Picture picture = samples_of(frame, ending_of(file_), options);
    if (!is_dropped()) {
      const bool is_colour = picture.shape.channels == 3;
      if (is_colour && size_ && !has_colour_ && !is_gif(file_)) rewrite_in_colour();
      draft_->encoder->add(picture);
      draft_->output.spare_descriptor();
      has_colour_ = has_colour_ || is_colour;
    }
    size_ = size;
    ++frames_;
  });
}

// Of the frames that start within one of the format's shortest, only the first is kept.
bool AnimationWriter::is_dropped() const {
  const double highest = highest_rate_of(file_);
  const auto slot_of = [&](Index frame) { return std::floor(static_cast<double>(frame) * highest / rate_); };
  return rate_ > highest && slot_of(frames_) == slot_of(frames_ - 1);
}

// A video's first frame has declared it grey. If this is interrupted, the grey one is there to be committed.
void AnimationWriter::rewrite_in_colour() {
  draft_->finish();
  std::unique_ptr<Draft> coloured = new_draft();
  const std::unique_ptr<FrameDecoder> decoder = animation_codec_for(file_).decoder(draft_->output.name_for_reading());
  while (const std::optional<Picture> grey = decoder->next()) {
    const auto samples = std::make_shared_for_overwrite<std::uint8_t[]>(3 * size_->plane_cells());
    std::uint8_t* to = samples.get();
    for (Index row = 0; row < size_->height; ++row) {
      // The stored frame may have been padded.
      const auto* from =
          static_cast<const std::uint8_t*>(grey->samples.get()) + row * grey->shape.width * grey->shape.channels;
      for (Index col = 0; col < size_->width; ++col) to = std::fill_n(to, 3, from[col * grey->shape.channels]);
    }
    coloured->encoder->add({.shape = {size_->height, size_->width, 3}, .samples = samples});
  }
  draft_ = std::move(coloured);
}

void AnimationWriter::finish() {
  if (!size_) return;
  naming_the_file("write", file_, [&] {
    draft_->finish();
    if (!device_) return draft_->output.commit();
    InputFile video(draft_->output.name_for_reading());
    std::string block(std::size_t{1} << 20, '\0');
    while (const std::size_t count = video.read_up_to(block.data(), block.size()))
      device_->write({block.data(), count});
    device_->commit();
  });
}

}  // namespace cnum::io
