// What needs no machine: options, sources, and small questions.
#include <cnum/cnum.h>
#include <fmt/format.h>

#include <istream>

#include "backends/registry.h"
#include "grammar/parse.h"
#include "vm/compiler/compiler.h"
#include "vm/io/files.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

constexpr int kMostThreads = 4096;
constexpr Range kDevices{0, 4095};
constexpr Range kSeeds{0, kCount.most - 1};  // No larger number is rounded to one of these.

// The value of an option that is described as an instruction's would be.
Value checked(const Parameter& parameter, const std::string& text) {
  const std::optional<double> number = parse_number(text);
  Value value = number ? Value(Number{*number}) : Value(Text{text});
  check_value(parameter, value);
  return value;
}

std::string_view chosen(std::string_view option, const std::string& text, std::vector<std::string_view> words) {
  const Parameter parameter{.name = option, .type = Type::word, .words = std::move(words)};
  checked(parameter, text);
  return word_for(parameter, text).value();
}

bool is_expression(const std::string& text) try {
  syntax::parse_expression(text, "");
  return true;
} catch (const syntax::Fault&) {
  return false;
}

}  // namespace

void Options::set(std::string_view name, const std::string& text) {
  const std::string flag = fmt::format("--{}", name);
  if (name == "backend") {
    std::vector<std::string_view> names;
    for (const BackendEntry& entry : backends()) names.push_back(entry.name);
    backend = chosen(flag, text, names);
  } else if (name == "machine") {
    check_machine(text);
    machine = text;
  } else if (name == "precision") {
    f64 = chosen(flag, text, {"f32", "f64"}) == "f64";
  } else if (name == "polarity") {
    white_is_positive = chosen(flag, text, {"black", "white"}) == "white";
  } else if (name == "dt") {
    dt = *number_in(checked({.name = flag, .type = Type::number, .range = kPositive}, text));
  } else if (name == "seed") {
    seed = static_cast<std::uint64_t>(*number_in(checked({.name = flag, .type = Type::whole, .range = kSeeds}, text)));
  } else if (name == "threads") {
    threads =
        static_cast<int>(*number_in(checked({.name = flag, .type = Type::whole, .range = {1, kMostThreads}}, text)));
  } else if (name == "device") {
    device = static_cast<int>(*number_in(checked({.name = flag, .type = Type::whole, .range = kDevices}, text)));
  } else {
    throw Error(fmt::format(
        "there is no option {}; there are backend, device, dt, machine, polarity, precision, seed and threads", name));
  }
}

Source Source::from_file(const std::string& file) { return {io::read_bytes(file, kMaxScriptBytes), file, file}; }

Source Source::from_stream(std::istream& stream, const std::string& name) {
  Source source{"", name};
  std::array<char, 1 << 16> block{};
  while (stream.read(block.data(), block.size()).gcount() > 0) {
    source.text.append(block.data(), stream.gcount());
    if (source.text.size() > kMaxScriptBytes)
      throw Error(fmt::format("the script is longer than the limit of {} MiB", kMaxScriptBytes >> 20));
  }
  return source;
}

std::string message_of(const std::exception& error) {
  if (dynamic_cast<const ScriptError*>(&error) != nullptr || dynamic_cast<const FailedElsewhere*>(&error) != nullptr)
    return error.what();
  return fmt::format("cnum: error: {}",
                     dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what());
}

std::string version() { return CNUM_VERSION; }

std::vector<std::array<std::string, 2>> backend_summaries() {
  std::vector<std::array<std::string, 2>> summaries;
  for (const BackendEntry& entry : backends())
    summaries.push_back({std::string(entry.name), std::string(entry.summary)});
  return summaries;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates) {
  return suggestion(typed, {candidates.begin(), candidates.end()});
}

EntryKind kind_of_entry(const std::string& text) {
  try {
    const syntax::Block script = syntax::parse(text);
    if (script.statements.size() != 1 || script.statements[0].kind != syntax::Statement::Kind::call)
      return EntryKind::statements;
  } catch (const syntax::Fault& fault) {
    if (fault.is_unfinished) return EntryKind::unfinished;
  }
  return is_expression(text) ? EntryKind::expression : EntryKind::statements;
}

}  // namespace cnum
