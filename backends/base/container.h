// The limits that Linux's control groups put on this process, as a container or a batch job does.
#pragma once

#include <filesystem>

namespace cnum {

// Each is infinite if there is none. `root` is where proc/ and sys/ lie.
double memory_limit_bytes(const std::filesystem::path& root = "/");
// The processors' time that it may use, in cores.
double core_limit(const std::filesystem::path& root = "/");

}  // namespace cnum
