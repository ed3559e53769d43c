#include "vm/io/npz.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backends/base/module.h"
#include "vm/io/archives/archives.h"
#include "vm/io/npy.h"

namespace cnum::io {
namespace {

std::size_t index_of(std::vector<std::string> names, const std::optional<std::string>& wanted) {
  constexpr std::size_t kMostListed = 20;
  constexpr std::string_view kEnding = ".npy";
  if (names.empty()) throw Error("it holds no array");
  if (!wanted && names.size() == 1) return 0;
  for (std::string& name : names) {
    if (name.ends_with(kEnding)) name.resize(name.size() - kEnding.size());
  }
  if (const auto found = std::ranges::find(names, wanted); found != names.end()) return found - names.begin();
  const std::size_t count = names.size();
  if (count > kMostListed) {
    names.resize(kMostListed);
    names.emplace_back("...");
  }
  throw Error(fmt::format("it holds {}; choose with name= among \"{}\"",
                          wanted ? fmt::format("no array called \"{}\"", *wanted) : fmt::format("{} arrays", count),
                          fmt::join(names, "\", \"")));
}

}  // namespace

Contents read_npz(const std::filesystem::path& file, const ReadOptions& options, Backend& backend) {
  const std::unique_ptr<Archive> archive(CNUM_IN_MODULE("cnum_archives", cnum_open_archive)(file.c_str()));
  auto [size, read] = archive->open(index_of(archive->names(), options.name));
  InputFile member(std::move(read), size);
  Contents contents = read_npy(member, options.precision, backend);
  if (char more = 0; member.read_up_to(&more, 1) != 0) throw Error("it is damaged: bytes follow the array");
  return contents;
}

}  // namespace cnum::io
