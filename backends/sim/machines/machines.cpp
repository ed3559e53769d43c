#include "backends/sim/machines/machines.h"

#include <fmt/ranges.h>

#include "backends/base/error.h"
#include "backends/sim/analogue/machine.h"
#include "backends/sim/files/description.h"

namespace cnum::sim {
namespace {

const std::map<std::string, std::string_view>& built_in_texts() {
  static const std::map<std::string, std::string_view> texts{
#include "machine_texts.inc"
  };
  return texts;
}

Settings built_in(const std::string& name) { return parse_settings(built_in_texts().at(name), name + ".toml"); }

// With all that it does not set from the machine that it is like.
Settings completed(Settings settings) {
  const auto like = settings.find("like");
  if (like == settings.end()) return settings;
  const std::string* name = like->second.text();
  if (name == nullptr || !built_in_texts().contains(*name)) {
    std::vector<std::string> names;
    for (const auto& [known, text] : built_in_texts()) names.push_back(known);
    throw Error(fmt::format("{}: like must be one of \"{}\"", like->second.place, fmt::join(names, "\", \"")));
  }
  Settings model = completed(built_in(*name));
  if (settings.contains("shape")) {
    model.erase("sizes");
    model.erase("fits");
  }
  for (auto& [key, setting] : model) setting.is_inherited = true;
  settings.merge(model);
  return settings;
}

std::unique_ptr<Machine> with_methods(Specification specification) {
  if (specification.analogue) return make_analogue_machine(std::move(specification));
  if (specification.methods == Methods::hap) return with_hap_methods(std::move(specification));
  if (specification.methods == Methods::glitch) return with_glitch_methods(std::move(specification));
  if (specification.methods == Methods::torus) return with_torus_methods(std::move(specification));
  return std::make_unique<Machine>(std::move(specification));
}

}  // namespace

std::unique_ptr<Machine> make_machine(std::string_view text) {
  const Request request(text);
  if (!request.is_file && !built_in_texts().contains(request.name)) {
    std::string known;
    for (const auto& [name, unused] : built_in_texts()) known += fmt::format("\n  {}", sizes_of(built_in(name), name));
    throw Error(fmt::format("there is no machine '{}'; these would fit:{}\n  FILE.toml, which describes one",
                            request.name, known));
  }
  Specification specification =
      describe(completed(request.is_file ? read_settings(request.name) : built_in(request.name)), request);
  specification.is_built_in = !request.is_file;
  return with_methods(std::move(specification));
}

std::unique_ptr<Machine> sequential(const Machine& machine) {
  Specification specification = machine.specification();
  specification.sides = {1};
  specification.registers.reset();
  return with_methods(std::move(specification));
}

}  // namespace cnum::sim
