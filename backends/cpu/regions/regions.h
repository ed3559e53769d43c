// The module that works on regions with OpenCV, which would add 10 ms to every start if it were linked.
#pragma once

#include <cstdint>

// Numbers the regions of cells that are not 0, in reading order, and returns their count. Throws Error.
extern "C" __attribute__((visibility("default"))) int cnum_number_regions(const std::uint8_t* tags, int height,
                                                                          int width, bool diagonal,
                                                                          std::int32_t* labels);

// From each cell that is not 0 to the nearest that is. Throws Error.
extern "C" __attribute__((visibility("default"))) void cnum_find_distances(const std::uint8_t* tags, int height,
                                                                           int width, float* distances);
