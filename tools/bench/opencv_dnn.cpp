#include <opencv2/dnn.hpp>

#include "tools/bench/peers.h"

namespace cnum::bench {
namespace {

cv::Mat blob(const std::vector<double>& values, const std::vector<int>& sides) {
  cv::Mat floats;
  cv::Mat(values).convertTo(floats, CV_32F);
  return floats.reshape(1, sides);
}

}  // namespace

Figure dnn_seconds(const std::vector<Convolution>& layers, const Shape& frame) {
  cv::setNumThreads(1);
  cv::dnn::Net net;
  int count = 0;
  for (const Convolution& layer : layers) {
    const auto outputs = static_cast<int>(layer.outputs);
    const auto side = static_cast<int>(layer.rows.size);
    cv::dnn::LayerParams sums;
    sums.set("kernel_size", side);
    sums.set("stride", layer.rows.stride);
    sums.set("group", layer.groups);
    sums.set("num_output", outputs);
    sums.blobs = {blob(layer.weights, {outputs, static_cast<int>(layer.inputs_per_group()), side, side}),
                  blob(layer.bias, {outputs, 1})};
    net.addLayerToPrev(std::to_string(++count), "Convolution", sums);
    cv::dnn::LayerParams none;
    if (layer.activation == Activation::sigmoid) net.addLayerToPrev(std::to_string(++count), "Sigmoid", none);
  }
  cv::Mat pixels(static_cast<int>(frame.height), static_cast<int>(frame.width), CV_32F);
  cv::randu(pixels, 0, 1);
  const cv::Mat input = cv::dnn::blobFromImage(pixels);
  return seconds_for([&] {
    net.setInput(input);
    net.forward();
  });
}

}  // namespace cnum::bench
