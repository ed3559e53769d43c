#include "vm/io/video/orientation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "backends/base/error.h"

namespace cnum::io {

VideoOrientation::VideoOrientation(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* found = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  const std::uint8_t* matrix = found != nullptr ? found->data : nullptr;
#else
  const std::uint8_t* matrix = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
  if (matrix != nullptr) take(matrix);
}

void VideoOrientation::follow(const AVFrame& frame) {
  if (const AVFrameSideData* own = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX)) take(own->data);
}

// The pixel at (x, y) is shown at (a x + c y, b x + d y).
void VideoOrientation::take(const std::uint8_t* display_matrix) {
  std::array<std::int32_t, 9> matrix{};
  std::memcpy(matrix.data(), display_matrix, sizeof matrix);
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  constexpr double kOneDegree = 0.0175;
  if (std::min(std::abs(a), std::abs(b)) > kOneDegree * std::hypot(a, b)) {
    throw Error("it is to be shown turned by an angle that is no multiple of 90 degrees");
  }
  swaps_axes_ = std::abs(b) > std::abs(a);
  mirrors_columns_ = (swaps_axes_ ? c : a) < 0;
  mirrors_rows_ = (swaps_axes_ ? b : d) < 0;
}

Picture VideoOrientation::upright(const Picture& stored) const {
  if (!swaps_axes_ && !mirrors_columns_ && !mirrors_rows_) return stored;
  Picture shown = stored;
  Shape& shape = shown.shape;
  if (swaps_axes_) std::swap(shape.height, shape.width);
  const Index pixel_bytes = shape.channels * (stored.type == SampleType::u16 ? 2 : 1);
  shown.samples = std::make_shared_for_overwrite<std::uint16_t[]>((shape.plane_cells() * pixel_bytes + 1) / 2);
  const auto* from = static_cast<const std::uint8_t*>(stored.samples.get());
  auto* to = static_cast<std::uint8_t*>(shown.samples.get());
  for (Index row = 0; row < shape.height; ++row) {
    const Index y = mirrors_rows_ ? shape.height - 1 - row : row;
    for (Index col = 0; col < shape.width; ++col) {
      const Index x = mirrors_columns_ ? shape.width - 1 - col : col;
      const Index pixel = swaps_axes_ ? x * shape.height + y : y * shape.width + x;
      to = std::copy_n(from + pixel * pixel_bytes, pixel_bytes, to);
    }
  }
  return shown;
}

}  // namespace cnum::io
