#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "vm/core/backend.h"

namespace cnum {

struct BackendOptions {
  int threads = 0;  // 0 is all cores.
};

struct BackendEntry {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Backend> (*make)(const BackendOptions&);  // Throws Error if this machine cannot run it.
};

// The default is first.
std::span<const BackendEntry> backends();

}  // namespace cnum
