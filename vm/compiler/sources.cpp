#include "vm/compiler/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "grammar/packed.h"
#include "grammar/parse.h"
#include "stdlib/library.h"
#include "vm/compiler/fault.h"
#include "vm/compiler/migration.h"
#include "vm/compiler/tem.h"
#include "vm/io/files.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

namespace fs = std::filesystem;

// A file on disk, or in the standard library.
struct Origin {
  fs::path path;
  const LibraryFile* library_file = nullptr;

  // The same for every way of naming one file.
  std::string identity() const {
    std::error_code ignored;
    return library_file != nullptr ? path.string() : fs::weakly_canonical(fs::absolute(path), ignored).string();
  }
};

class Loader {
 public:
  Loader(const CompileOptions& options, std::vector<SourceFile>& files) : options_(options), files_(files) {}

  std::deque<Unit> units;

  int load(SourceFile file, const Origin& origin, int depth, const std::optional<std::string>& result = {}) {
    const int number = static_cast<int>(units.size());
    if (!origin.path.empty()) loaded_[origin.identity()] = number;
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (file.text.starts_with(kByteOrderMark)) file.text.erase(0, kByteOrderMark.size());
    file.text = migrated(std::move(file.text));
    files_.push_back(std::move(file));

    Unit& unit = units.emplace_back();
    unit.is_standard = origin.library_file != nullptr;
    static std::atomic<std::uint64_t> files_read = 0;
    if (!unit.is_standard) unit.serial = ++files_read;
    try {
      const std::string& text = files_.back().text;
      if (result) {
        unit.script = syntax::parse_expression(text, *result);
      } else if (unit.is_standard) {
        unit.script = syntax::unpack(origin.library_file->syntax);
      } else {
        unit.script = depth > 0 && is_tem_file(origin.path) ? parse_tem(text, origin.path) : syntax::parse(text);
      }
    } catch (const syntax::Fault& fault) {
      throw Fault(locate(number, fault.position), fault.what());
    }
    for (const syntax::Statement& statement : unit.script.statements) {
      if (statement.kind != syntax::Statement::Kind::include) continue;
      unit.includes[statement.position.line] = include(statement, number, origin, depth + 1);
    }
    return number;
  }

  int load(const LibraryFile& file, const std::optional<Location>& included_at, int depth) {
    return load({fmt::format("stdlib/{}", file.name), std::string(file.text), included_at}, {file.name, &file}, depth);
  }

 private:
  int include(const syntax::Statement& statement, int file, const Origin& includer, int depth) {
    const bool is_plain = statement.options.empty() && statement.operands.size() == 1 &&
                          statement.operands[0].terms.size() == 1 && !statement.operands[0].terms[0].text.empty();
    if (!is_plain)
      throw Fault(locate(file, statement.position), "include takes one file's name, as in: include ip.cdo");
    const Location location = locate(file, statement.operands[0].position);
    const Origin origin = find(statement.operands[0].terms[0].text, includer, location);
    if (const auto known = loaded_.find(origin.identity()); known != loaded_.end()) return known->second;
    if (depth > kMaxIncludeDepth) {
      throw Fault(location, fmt::format("includes are nested too deeply: the limit is {} levels", kMaxIncludeDepth));
    }
    if (origin.library_file != nullptr) return load(*origin.library_file, location, depth);
    std::string text;
    try {
      text = io::read_bytes(origin.path, kMaxScriptBytes);
    } catch (const Error& error) {
      throw Fault(location, error.what());
    }
    return load({origin.path.string(), std::move(text), location}, origin, depth);
  }

  Origin find(const std::string& name, const Origin& includer, const Location& location) const {
    std::vector<fs::path> folders;
    if (includer.library_file == nullptr) {
      folders = options_.include_folders;
      folders.insert(folders.begin(), includer.path.parent_path());
    }
    std::string places;
    for (const fs::path& folder : folders) {
      std::error_code ignored;
      if (fs::exists(folder / name, ignored)) return {folder / name};
      places += (folder.empty() ? "the working directory" : folder.string()) + ", ";
    }
    std::vector<std::string_view> library_names;
    for (const LibraryFile& file : library_files()) {
      if (file.name == name) return {name, &file};
      library_names.push_back(file.name);
    }
    const std::string hint = suggestion(name, library_names);
    throw Fault(location, fmt::format("cannot find {} in {}or the standard library{}", name, places, hint));
  }

  const CompileOptions& options_;
  std::vector<SourceFile>& files_;
  std::map<std::string, int> loaded_;
};

}  // namespace

std::deque<Unit> load_sources(Script script, const CompileOptions& options, std::vector<SourceFile>& files) {
  Loader loader(options, files);
  loader.load({std::move(script.name), std::move(script.text)}, {script.file}, 0, script.result);
  return std::move(loader.units);
}

std::deque<Unit> load_standard_library(std::vector<SourceFile>& files) {
  const CompileOptions options;
  Loader loader(options, files);
  loader.load(*std::ranges::find(library_files(), "ip.cdo", &LibraryFile::name), std::nullopt, 0);
  return std::move(loader.units);
}

}  // namespace cnum::compiler
