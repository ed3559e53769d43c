#include "vm/io/archives/archives.h"

#include <zip.h>

#include "backends/base/error.h"

namespace cnum::io {
namespace {

[[noreturn]] void refuse(zip_error_t* error) {
  throw Error(std::string("it is damaged or not supported: ") + zip_error_strerror(error));
}

class ZipArchive final : public Archive {
 public:
  explicit ZipArchive(const char* file) {
    int code = 0;
    zip_.reset(zip_open(file, ZIP_RDONLY, &code));
    if (!zip_) throw Error("it is cut off, or is no .npz file as numpy.savez writes them");
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> all(zip_get_num_entries(zip_.get(), 0));
    for (std::size_t index = 0; index < all.size(); ++index) all[index] = status_of(index).name;
    return all;
  }

  Member open(std::size_t index) override {
    zip_file_t* opened = zip_fopen_index(zip_.get(), index, 0);
    if (opened == nullptr) refuse(zip_get_error(zip_.get()));
    const std::shared_ptr<zip_file_t> member(opened, zip_fclose);
    return {status_of(index).size, [member](void* bytes, std::size_t count) {
              const zip_int64_t got = zip_fread(member.get(), bytes, count);
              if (got < 0) refuse(zip_file_get_error(member.get()));
              return static_cast<std::size_t>(got);
            }};
  }

 private:
  zip_stat_t status_of(std::size_t index) const {
    zip_stat_t status;
    if (zip_stat_index(zip_.get(), index, 0, &status) != 0) refuse(zip_get_error(zip_.get()));
    return status;
  }

  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
};

}  // namespace

extern "C" __attribute__((visibility("default"))) Archive* cnum_open_archive(const char* file) {
  return new ZipArchive(file);
}

}  // namespace cnum::io
