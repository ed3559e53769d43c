#include "backends/cpu/regions/regions.h"

#include <opencv2/imgproc.hpp>

#include "backends/base/error.h"

int cnum_number_regions(const std::uint8_t* tags, int height, int width, bool diagonal, std::int32_t* labels) try {
  const cv::Mat image(height, width, CV_8U, const_cast<std::uint8_t*>(tags));
  cv::Mat result(height, width, CV_32S, labels);
  // Of OpenCV's algorithms, only this one promises reading order. The count includes the background.
  return cv::connectedComponents(image, result, diagonal ? 8 : 4, CV_32S, cv::CCL_SAUF) - 1;
} catch (const cv::Exception& error) {
  throw cnum::Error("OpenCV cannot number the regions: " + error.err);
}

void cnum_find_distances(const std::uint8_t* tags, int height, int width, float* distances) try {
  const cv::Mat image(height, width, CV_8U, const_cast<std::uint8_t*>(tags));
  cv::Mat result(height, width, CV_32F, distances);
  cv::distanceTransform(image, result, cv::DIST_L2, cv::DIST_MASK_PRECISE, CV_32F);
} catch (const cv::Exception& error) {
  throw cnum::Error("OpenCV cannot find the distances: " + error.err);
}
