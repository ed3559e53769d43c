#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "tools/bench/peers.h"

namespace cnum::bench {
namespace {

cv::Mat noise(int size, double amplitude) {
  cv::setNumThreads(1);
  cv::Mat image(size, size, CV_32F);
  cv::randu(image, -amplitude, amplitude);
  return image;
}

}  // namespace

Figure opencv_rate(int size, int side) {
  constexpr int kSteps = 12;
  const cv::Mat drive = noise(size, 0.001);
  const cv::Mat feedback(side, side, CV_32F, cv::Scalar(kStep / static_cast<float>(side * side)));
  cv::Mat x = noise(size, 1);
  cv::Mat y;
  cv::Mat pull;
  const Figure seconds = seconds_for([&] {
    for (int step = 0; step < kSteps; ++step) {
      cv::threshold(x, y, 1, 0, cv::THRESH_TRUNC);
      cv::max(y, -1, y);
      cv::filter2D(y, pull, CV_32F, feedback, {-1, -1}, 0, cv::BORDER_CONSTANT);
      pull += drive;
      cv::scaleAdd(x, 1 - kStep, pull, x);
    }
  });
  return static_cast<double>(x.total()) * kSteps / seconds;
}

Figure laplacian_seconds(int size) {
  const cv::Mat image = noise(size, 1);
  cv::Mat result;
  return seconds_for([&] { cv::Laplacian(image, result, CV_32F, 3); });
}

}  // namespace cnum::bench
