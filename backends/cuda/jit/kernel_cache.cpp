#include "backends/cuda/jit/kernel_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <vector>

namespace cnum::cuda {
namespace {

namespace fs = std::filesystem;

// An entry has some 100 kB.
constexpr std::size_t kMostEntries = 1000;

std::string hash_of(std::string_view bytes) { return std::to_string(std::hash<std::string_view>()(bytes)); }

// Nothing if others could write there, as what it holds is run.
std::optional<fs::path> cache_folder() {
  const char* caches = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const bool is_named = caches != nullptr && fs::path(caches).is_absolute();
  if (!is_named && home == nullptr) return std::nullopt;
  const fs::path folder = (is_named ? fs::path(caches) : fs::path(home) / ".cache") / "cnum" / "kernels";
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  const bool is_own =
      stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return is_own ? std::optional(folder) : std::nullopt;
}

// An entry is a line with the hash of the rest, the whole key, a digit for Binary::spills, and the code.
std::optional<Binary> read_entry(const fs::path& file, const std::string& key) {
  std::ifstream stream(file, std::ios::binary);
  std::string hash;
  if (!std::getline(stream, hash)) return std::nullopt;
  const std::string rest{std::istreambuf_iterator<char>(stream), {}};
  if (hash != hash_of(rest) || rest.size() <= key.size() || !rest.starts_with(key)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return Binary{rest.substr(key.size() + 1), rest[key.size()] == '1'};
}

// Other processes see the whole entry or none.
void write_entry(const fs::path& file, const std::string& key, const Binary& binary) {
  const std::string rest = key + (binary.spills ? '1' : '0') + binary.code;
  const fs::path draft = file.string() + "." + std::to_string(gettid());
  const bool is_written = (std::ofstream(draft, std::ios::binary) << hash_of(rest) << '\n'
                                                                  << rest << std::flush)
                              .good();
  std::error_code ignored;
  if (is_written) fs::rename(draft, file, ignored);
  fs::remove(draft, ignored);
}

void drop_least_used(const fs::path& folder) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    entries.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::ranges::sort(entries, std::greater());
  for (std::size_t i = kMostEntries; i < entries.size(); ++i) fs::remove(entries[i].second, ignored);
}

}  // namespace

Binary compile_cached(const Compiler& compiler, const std::string& source) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder) return compiler.compile(source);
  const std::string key = compiler.identity() + '\0' + source + '\0';
  const fs::path file = *folder / hash_of(key);
  if (std::optional<Binary> known = read_entry(file, key)) return std::move(*known);
  Binary binary = compiler.compile(source);
  write_entry(file, key, binary);
  drop_least_used(*folder);
  return binary;
}

}  // namespace cnum::cuda
