#include "tools/gpu/speed_sign.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

#include "backends/base/random.h"
#include "tools/gpu/benchmark.h"

namespace cnum {
namespace {

// The inputs of each map of the second layer.
constexpr std::array<std::string_view, 16> kSecondLayerInputs{"012",  "123",  "234",  "345",   "045",  "015",
                                                              "0123", "1234", "2345", "0345",  "0145", "0125",
                                                              "0134", "1245", "0235", "012345"};

}  // namespace

std::vector<Convolution> speed_sign_layers() {
  std::vector<Convolution> layers{{.rows = {6, 2}, .cols = {6, 2}, .inputs = 1, .outputs = 6},
                                  {.rows = {6, 2}, .cols = {6, 2}, .inputs = 6, .outputs = 16},
                                  {.rows = {5}, .cols = {5}, .inputs = 16, .outputs = 80, .groups = 2},
                                  {.inputs = 80, .outputs = 8}};
  Index draws = 0;
  const auto draw = [&] { return 0.2 * uniform_at(1, draws++) - 0.1; };
  for (Convolution& layer : layers) {
    if (&layer != &layers.back()) layer.activation = Activation::sigmoid;
    for (Index output = 0; output < layer.outputs; ++output) {
      layer.bias.push_back(draw());
      for (Index member = 0; member < layer.inputs_per_group(); ++member) {
        const bool absent = &layer == &layers[1] &&
                            kSecondLayerInputs[output].find(static_cast<char>('0' + member)) == std::string_view::npos;
        for (Index tap = 0; tap < layer.rows.size * layer.cols.size; ++tap)
          layer.weights.push_back(absent ? 0 : draw());
      }
    }
  }
  return layers;
}

FrameTime measure_speed_sign(Backend& backend, const Shape& frame) {
  FrameTime time;
  std::vector<std::unique_ptr<Layer>> layers;
  Shape shape = frame;
  for (const Convolution& layer : speed_sign_layers()) {
    layers.push_back(backend.prepare(layer));
    shape = layer.result_shape(shape);
    time.multiply_adds += shape.plane_cells() * (std::ssize(layer.weights) - std::ranges::count(layer.weights, 0));
  }
  const ArrayPtr pixels = backend.noise({frame, Precision::f32, Noise::Distribution::uniform, 2, 0, 1});
  time.seconds = seconds_of([&] {
    ArrayPtr maps = pixels;
    for (const std::unique_ptr<Layer>& layer : layers) maps = layer->run(maps);
    backend.synchronize();
  });
  return time;
}

std::string frame_time_row(std::string_view backend, const FrameTime& time) {
  std::array<char, 160> row{};
  std::snprintf(row.data(), row.size(), "%6s %8.3f ms a frame %9.1f G multiply-adds a second\n",
                std::string(backend).c_str(), 1e3 * time.seconds,
                static_cast<double>(time.multiply_adds) / time.seconds / 1e9);
  return row.data();
}

}  // namespace cnum
