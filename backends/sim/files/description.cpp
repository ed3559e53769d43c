#include "backends/sim/files/description.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "backends/base/error.h"
#include "backends/sim/files/formulas.h"
#include "grammar/parse.h"

namespace cnum::sim {
namespace {

constexpr Index kMaxPes = Index{1} << 30;
constexpr std::size_t kMostNestedNames = 100;

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

// Nothing unless the whole text is a number.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::vector<std::string_view> keys_of(std::string_view table) {
  if (table == "analogue")
    return {"registers", "range", "unit", "sum", "halve", "loss", "offset", "fixed_noise", "random_noise"};
  if (table.empty()) {
    return {"like",     "methods", "shape", "sizes", "fits",     "clock",     "slowdown", "word",  "registers",
            "floating", "readout", "load",  "host",  "analogue", "constants", "terms",    "prices"};
  }
  std::vector<std::string_view> keys(kActNames.begin(), kActNames.end());
  keys.emplace_back("other");
  return keys;
}

// The table and the key within it.
std::pair<std::string_view, std::string_view> parts_of(std::string_view key) {
  const std::size_t dot = key.find('.');
  return {key.substr(0, dot == std::string_view::npos ? 0 : dot), key.substr(dot + 1)};
}

class Describer {
 public:
  Describer(Settings settings, const Request& request) : settings_(std::move(settings)), request_(request) {
    check_keys();
    for (const std::string& assignment : request.assignments) assign(assignment);
  }

  Specification describe() {
    Specification machine{.name = request_.name, .methods = methods(), .sides = sides()};
    if (request_.size) machine.name += ":" + *request_.size;
    if (!is_false("clock")) machine.cycle = (has("slowdown") ? positive("slowdown") : 1) / positive("clock");
    if (!is_false("registers")) machine.registers = whole("registers", 0, kMaxPes);
    machine.word_bits = static_cast<int>(whole("word", 1, 64));
    machine.floating_point = has("floating") && flag("floating");
    if (has("analogue")) machine.analogue = analogue();
    if (has("host")) machine.host_price = positive("host");
    machine.readout = price("readout", machine);
    if (has("load") && !is_false("load")) machine.load = price("load", machine);
    for (std::size_t act = 0; act < kActNames.size(); ++act) {
      std::string key = fmt::format("prices.{}", kActNames[act]);
      if (!has(key) && has("prices.other")) key = "prices.other";
      if (!is_false(key)) machine.prices[act] = price(key, machine);
    }
    for (const auto& [key, setting] : settings_) {
      // These must be right even if nothing reads them.
      if (key.starts_with("terms.") || (key == "prices.other" && !is_false(key))) node_of(key);
    }
    for (const auto& [key, setting] : settings_) {
      if (!key.starts_with("constants.")) continue;
      if (!setting.is_inherited && !read_.contains(key)) fail(key, "is a constant that no formula reads");
      number(key);
    }
    return machine;
  }

 private:
  bool has(std::string_view key) const { return settings_.contains(key); }

  const Setting& at(const std::string& key) const {
    require(key);
    return settings_.at(key);
  }

  void require(const std::string& key) const {
    if (has(key)) return;
    const auto [table, own] = parts_of(key);
    const std::string& place = settings_.find(has(table) ? table : "")->second.place;
    if (table.empty()) throw Error(fmt::format("{}: the key {} is missing", place, key));
    throw Error(fmt::format("{}: the key {} is missing from [{}]{}", place, own, table,
                            table == "prices" ? "; the key other would price all that have none" : ""));
  }

  [[noreturn]] void fail(const std::string& key, std::string_view cause) const {
    throw Error(fmt::format("{}: {} {}", at(key).place, parts_of(key).second, cause));
  }

  void check_keys() const {
    for (const auto& [key, setting] : settings_) {
      const auto [table, own] = parts_of(key);
      if (table == "constants" || table == "terms") {
        if (own == "size" || own == "clock" || own == "word" || std::ranges::count(Price::kOperands, own) > 0 ||
            (table == "terms" && has(fmt::format("constants.{}", own))))
          fail(key, "is a name already");
      } else if (const std::vector<std::string_view> known = keys_of(table);
                 !key.empty() && std::ranges::count(known, own) == 0) {
        throw Error(fmt::format("{}: there is no key '{}'{}; there are {}", setting.place, own,
                                table.empty() ? "" : fmt::format(" in [{}]", table), fmt::join(known, ", ")));
      }
    }
    for (const std::string key : {"analogue", "constants", "terms", "prices"}) {
      if (has(key) && !std::holds_alternative<Setting::Table>(at(key).value))
        fail(key, fmt::format("must be a table, which starts with the line [{}]", key));
    }
    if (has("sizes") && at("sizes").text() == nullptr) fail("sizes", "must be a text");
  }

  // The key of a name that the command line may set.
  std::optional<std::string> settable(const std::string& name) const {
    const std::string key = name == "clock" ? name : "constants." + name;
    return has(key) && !is_false(key) ? std::optional(key) : std::nullopt;
  }

  void assign(const std::string& assignment) {
    const std::size_t equals = std::min(assignment.find('='), assignment.size());
    const std::optional<std::string> key = settable(assignment.substr(0, equals));
    const std::optional<double> value = number_in<double>(assignment.substr(std::min(equals + 1, assignment.size())));
    if (key && value) {
      settings_[*key] = {*value, "--machine"};
      return;
    }
    std::vector<std::string> defaults;
    for (const auto& [own, setting] : settings_) {
      const std::string name(parts_of(own).second);
      if (settable(name) == own) defaults.push_back(fmt::format("{}={:g}", name, number(own)));
    }
    throw Error(fmt::format("'{}' sets no constant of {} to a number; {}{}", assignment, request_.name,
                            defaults.empty() ? "it has none" : "its defaults are ", fmt::join(defaults, ",")));
  }

  minivm::NodeId node_named(const std::string& name, const std::string& reader) {
    if (const auto* operand = std::ranges::find(Price::kOperands, name); operand != Price::kOperands.end())
      return builder_.input(static_cast<int>(operand - Price::kOperands.begin()));
    if (name == "size" && size_) return builder_.constant(static_cast<double>(*size_));
    if (name == "size") fail(reader, "reads size, which needs the key sizes and a shape that is not \"given\"");
    if (name == "word") return node_of(name);
    if (const std::optional<std::string> key = settable(name)) return node_of(*read_.insert(*key).first);
    if (has("terms." + name)) return node_of("terms." + name);
    fail(reader, fmt::format("reads '{}', which is not in [constants] or [terms], nor one of {}", name,
                             fmt::join(Price::kOperands, ", ")));
  }

  minivm::NodeId node_of(const Setting::Formula& formula, const std::string& key) {
    if (const auto* number = std::get_if<double>(&formula)) return builder_.constant(*number);
    if (std::ranges::count(under_way_, key) > 0) fail(key, "depends on itself");
    if (under_way_.size() == kMostNestedNames)
      fail(key, fmt::format("is reached through more than the limit of {} names", kMostNestedNames));
    under_way_.push_back(key);
    try {
      const minivm::NodeId node = add_formula(builder_, std::get<std::string>(formula),
                                              [&](const std::string& name) { return node_named(name, key); });
      under_way_.pop_back();
      return node;
    } catch (const syntax::Fault& fault) {
      fail(key, fmt::format("is wrong at character {} of its formula: {}", fault.position.column, fault.what()));
    }
  }

  minivm::NodeId node_of(const std::string& key) {
    if (const auto known = nodes_.find(key); known != nodes_.end()) return known->second;
    const auto* formula = std::get_if<Setting::Formula>(&at(key).value);
    if (formula == nullptr) fail(key, "must be a number, or a formula in quotes");
    return nodes_[key] = node_of(*formula, key);
  }

  double value_of(minivm::NodeId node, const std::string& key) const {
    const minivm::Program program = builder_.extract(node);
    const auto operand = std::ranges::find(program.nodes, minivm::Opcode::input, &minivm::Node::opcode);
    if (operand != program.nodes.end())
      fail(key, fmt::format("cannot depend on {}, which only a price may", Price::kOperands[operand->index]));
    std::vector<double> values;
    minivm::evaluate(program, {}, values);
    const double value = values[program.results.front()];
    if (!(std::abs(value) <= kLargestSetting))
      fail(key, fmt::format("must be at most {:g} in size, but is {:g}", kLargestSetting, value));
    return value;
  }

  double number(const std::string& key) { return value_of(node_of(key), key); }

  double positive(const std::string& key) {
    const double value = number(key);
    if (value < 1 / kLargestSetting) fail(key, fmt::format("must be positive, but is {:g}", value));
    return value;
  }

  Index whole_in(double value, const std::string& key, Index least, Index most) const {
    if (value < static_cast<double>(least) || value > static_cast<double>(most) || value != std::floor(value))
      fail(key, fmt::format("must be a whole number from {} to {}, but is {:g}", least, most, value));
    return static_cast<Index>(value);
  }
  Index whole(const std::string& key, Index least, Index most) { return whole_in(number(key), key, least, most); }

  bool flag(const std::string& key) const {
    if (!std::holds_alternative<bool>(at(key).value)) fail(key, "must be true or false");
    return std::get<bool>(at(key).value);
  }
  bool is_false(const std::string& key) const { return std::holds_alternative<bool>(at(key).value) && !flag(key); }

  Price price(const std::string& key, const Specification& machine) {
    Price made{builder_.extract(node_of(key)), fmt::format("{}: {}", at(key).place, parts_of(key).second)};
    machine.price(made, {machine.word_bits, machine.word_bits, 1, 0, 1});  // So that most slips show before a run.
    return made;
  }

  Methods methods() const {
    if (!has("methods")) return Methods::general;
    if (has("analogue")) fail("methods", "are for digital machines, but this one has [analogue]");
    constexpr std::array<std::string_view, 4> kNames{"general", "hap", "glitch", "torus"};
    const std::string* name = at("methods").text();
    const auto* found = name != nullptr ? std::ranges::find(kNames, *name) : kNames.end();
    if (found == kNames.end()) fail("methods", fmt::format("must be one of \"{}\"", fmt::join(kNames, "\", \"")));
    return static_cast<Methods>(found - kNames.begin());
  }

  [[noreturn]] void refuse_size() const {
    throw Error(fmt::format("there is no machine {}{}; this would fit, up to 2^30 PEs: {}", request_.name,
                            request_.size ? ":" + *request_.size : "", sizes_of(settings_, request_.name)));
  }

  // Each has passed `fits`.
  std::vector<Index> requested_sizes() {
    if (request_.size.has_value() != has("sizes")) refuse_size();
    std::vector<Index> sizes;
    if (!request_.size) return sizes;
    for (const std::string& part : split(*request_.size, 'x')) {
      size_ = number_in<Index>(part).value_or(0);
      nodes_.clear();
      if (*size_ < 1 || *size_ > kMaxPes / pes_in(sizes) || (has("fits") && !(number("fits") > 0))) refuse_size();
      sizes.push_back(*size_);
    }
    return sizes;
  }

  std::vector<Index> sides() {
    const std::string* word = at("shape").text();
    const auto* list = std::get_if<std::vector<Setting::Formula>>(&at("shape").value);
    if (word != nullptr ? *word != "given" : list == nullptr || list->empty())
      fail("shape", "must be a list of sides, such as [256, 256], or \"given\"");
    if (word != nullptr || has("fits")) require("sizes");
    std::vector<Index> sides = requested_sizes();
    if (word != nullptr) {
      size_.reset();
      nodes_.clear();
      return sides;
    }
    if (sides.size() > 1) refuse_size();
    sides.clear();
    for (const Setting::Formula& side : *list) {
      sides.push_back(whole_in(value_of(node_of(side, "shape"), "shape"), "shape", 1, kMaxPes));
      if (pes_in(sides) > kMaxPes) fail("shape", "has more than 2^30 PEs");
    }
    return sides;
  }

  Analogue analogue() {
    constexpr Index kMostRegisters = 1024;
    const auto error = [&](const std::string& key, double least, double most) {
      const double value = has(key) ? number(key) : 0;
      if (value < least || value > most)
        fail(key, fmt::format("must be from {:g} to {:g}, but is {:g}", least, most, value));
      return value;
    };
    const double range = positive("analogue.range");
    return {static_cast<int>(whole("analogue.registers", 2, kMostRegisters)),
            range,
            positive("analogue.unit"),
            positive("analogue.sum"),
            positive("analogue.halve"),
            error("analogue.loss", 0, 1),
            error("analogue.offset", -range, range),
            error("analogue.fixed_noise", 0, range),
            error("analogue.random_noise", 0, range)};
  }

  Settings settings_;
  const Request& request_;
  std::optional<Index> size_;
  minivm::Builder builder_;
  std::map<std::string, minivm::NodeId> nodes_;
  std::set<std::string> read_;          // The constants that some formula has read.
  std::vector<std::string> under_way_;  // The keys whose formulas are being read.
};

}  // namespace

Request::Request(std::string_view text) {
  const std::size_t extension = syntax::lower_case(text).rfind(".toml");
  is_file = extension != std::string::npos;
  if (is_file) name = text.substr(0, extension);  // A path may hold colons and commas.
  assignments = split(text.substr(name.size()), ',');
  const std::string head = assignments.front();
  assignments.erase(assignments.begin());
  const std::size_t colon = head.find(':');
  name += head.substr(0, colon);
  if (colon != std::string::npos) size = head.substr(colon + 1);
}

std::string sizes_of(const Settings& settings, std::string_view name) {
  const auto sizes = settings.find("sizes");
  if (sizes == settings.end()) return fmt::format("{}, which takes no size", name);
  return fmt::format("{}:{}", name, *sizes->second.text());
}

Specification describe(Settings settings, const Request& request) {
  return Describer(std::move(settings), request).describe();
}

}  // namespace cnum::sim
