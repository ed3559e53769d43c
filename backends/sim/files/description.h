// Checks the settings of a machine's file, and works out what they mean for one size.
#pragma once

#include "backends/sim/files/settings.h"
#include "backends/sim/specification.h"

namespace cnum::sim {

// NAME:AxB,CONSTANT=VALUE,...
struct Request {
  explicit Request(std::string_view text);

  std::string name;
  bool is_file = false;
  std::optional<std::string> size;
  std::vector<std::string> assignments;
};

// What a machine of that name may be asked for, for a message.
std::string sizes_of(const Settings& settings, std::string_view name);

// Throws Error, with the place of a key that is wrong or missing, or with the requests that would fit.
Specification describe(Settings settings, const Request& request);

}  // namespace cnum::sim
