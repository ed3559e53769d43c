// The module that reads zip files. Errors give the cause alone.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace cnum::io {

class Archive {
 public:
  struct Member {
    std::size_t size;
    // Gives as many of its next bytes as there are. The checksum is tested once it has given fewer than were asked for.
    std::function<std::size_t(void* bytes, std::size_t count)> read;
  };

  virtual ~Archive() = default;

  virtual std::vector<std::string> names() const = 0;
  // The archive must outlive it.
  virtual Member open(std::size_t index) = 0;
};

extern "C" Archive* cnum_open_archive(const char* file);

}  // namespace cnum::io
