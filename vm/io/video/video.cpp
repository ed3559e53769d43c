// The module that reads and writes video, through OpenCV and FFmpeg.
#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "vm/io/animation_codecs.h"
#include "vm/io/codecs/quiet.h"

namespace cnum::io {
namespace {

namespace fs = std::filesystem;

// FFmpeg would take some other names for addresses on a network.
std::string as_local_file(const std::string& file) { return "file:" + fs::absolute(file).string(); }

class VideoDecoder final : public FrameDecoder {
 public:
  explicit VideoDecoder(const std::string& file) {
    if (!quietly([&] { return video_.open(as_local_file(file), cv::CAP_FFMPEG); })) {
      throw Error("it is no video that FFmpeg knows, or it is damaged or cut off");
    }
  }

  std::optional<Picture> next() override {
    if (quietly([&] { return video_.read(frame_); })) {
      ++frames_;
      seconds_ = std::max(seconds_, video_.get(cv::CAP_PROP_POS_MSEC) / 1000);
      return Picture{.shape = {frame_.rows, frame_.cols, frame_.channels()}, .samples = {frame_.data, [](void*) {}}};
    }
    // OpenCV ends a damaged video in silence. Its count may be a guess from the duration, which sound can lengthen and
    // which says little where frames are unevenly spaced, so a video is short only if both measures say so.
    const double promised = video_.get(cv::CAP_PROP_FRAME_COUNT);
    const double reached = std::max(frames_, seconds_ * video_.get(cv::CAP_PROP_FPS) + 1);
    if (frames_ == 0 || reached + 3 < 0.9 * promised) {
      throw Error(fmt::format("it is damaged or cut off: {} of its {:.0f} frames can be read", frames_,
                              std::max(promised, 1.0)));
    }
    return std::nullopt;
  }

 private:
  cv::VideoCapture video_;
  cv::Mat frame_;
  double frames_ = 0;
  double seconds_ = 0;
};

// OpenCV needs a name with the right ending, so the video grows in a temporary file, which has that name only briefly.
class VideoEncoder final : public FrameEncoder {
 public:
  VideoEncoder(std::string ending, double frames_a_second, ByteSink sink)
      : ending_(std::move(ending)), frames_a_second_(frames_a_second), sink_(std::move(sink)) {}

  ~VideoEncoder() override {
    const QuietStandardError quiet;
    video_.release();
  }

  void add(const Picture& picture) override {
    const auto [height, width, channels, filters] = picture.shape;
    cv::Mat frame(static_cast<int>(height), static_cast<int>(width), CV_8UC(static_cast<int>(channels)),
                  picture.samples.get());
    quietly([&] {
      if (frame.channels() == 1) cv::cvtColor(frame, frame, cv::COLOR_GRAY2BGR);
      // OpenCV would crop an odd side.
      cv::copyMakeBorder(frame, frame, 0, frame.rows % 2, 0, frame.cols % 2, cv::BORDER_REPLICATE);
      if (frames_++ == 0) open(frame.size());
      video_.write(frame);
    });
  }

  void finish() override {
    // OpenCV reports no failed write, so the video is read back as far as its index.
    const double written = quietly([&] {
      video_.release();
      const cv::VideoCapture back(fmt::format("/proc/self/fd/{}", draft_.get()), cv::CAP_FFMPEG);
      return back.get(cv::CAP_PROP_FRAME_COUNT);
    });
    if (std::abs(written - frames_) > 1 || written < 1) {
      throw Error(fmt::format("FFmpeg could not finish it; is there room in {}?", fs::temp_directory_path().string()));
    }
    std::string block(std::size_t{1} << 20, '\0');
    while (const ssize_t count = read(draft_.get(), block.data(), block.size())) {
      if (count < 0) throw_system_error();
      sink_({block.data(), static_cast<std::size_t>(count)});
    }
  }

 private:
  void open(cv::Size size) {
    // OpenCV takes its bit rate from this, and VP8 writes nothing at one that rounds to 0 kbit/s.
    constexpr double kLeastPixelsASecond = 500;
    if (ending_ == ".webm" && size.area() * frames_a_second_ < kLeastPixelsASecond) {
      throw Error(
          fmt::format("a .webm needs at least {} pixels a second; raise fps=, or use .mp4", kLeastPixelsASecond));
    }
    std::string name = fs::temp_directory_path() / ("cnum-XXXXXX" + ending_);
    draft_ = Descriptor(mkostemps(name.data(), static_cast<int>(ending_.size()), O_CLOEXEC));
    if (!draft_.is_open()) throw_system_error();
    const char* codec = ending_ == ".mp4" ? "avc1" : ending_ == ".webm" ? "VP80" : "FFV1";
    const bool opened = video_.open(
        name, cv::CAP_FFMPEG, cv::VideoWriter::fourcc(codec[0], codec[1], codec[2], codec[3]), frames_a_second_, size);
    unlink(name.c_str());
    if (!opened) throw Error(fmt::format("FFmpeg cannot encode {} x {} pixels as {}", size.height, size.width, codec));
  }

  std::string ending_;
  double frames_a_second_;
  ByteSink sink_;
  Descriptor draft_;
  cv::VideoWriter video_;
  double frames_ = 0;
};

std::unique_ptr<FrameDecoder> decoder(const std::string& file) { return std::make_unique<VideoDecoder>(file); }

std::unique_ptr<FrameEncoder> encoder(const std::string& ending, double frames_a_second, ByteSink sink) {
  return std::make_unique<VideoEncoder>(ending, frames_a_second, std::move(sink));
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const AnimationCodec cnum_animation_codec{decoder, encoder};

}  // namespace cnum::io
