// Times the four layers of the speed-sign network of Peemen, Mesman and Corporaal, with random weights, in f32.
#pragma once

#include <string>
#include <vector>

#include "backends/interface/backend.h"

namespace cnum {

struct FrameTime {
  double seconds = 0;  // With the frame already on the back end, and the result left there.
  Index multiply_adds = 0;
};

std::vector<Convolution> speed_sign_layers();

// The frame is at least 32 x 32.
FrameTime measure_speed_sign(Backend& backend, const Shape& frame);

std::string frame_time_row(std::string_view backend, const FrameTime& time);

}  // namespace cnum
