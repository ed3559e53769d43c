#include "vm/runtime/preflight.h"

#include <algorithm>

#include "backends/base/error.h"
#include "vm/instructions/foresight.h"
#include "vm/io/frames.h"

namespace cnum {
namespace {

class Preflight {
 public:
  Preflight(const Program& program, std::span<const std::string> arguments, Context& context)
      : program_(program), arguments_(arguments), context_(context), reached_(program.routines.size()) {}

  std::vector<std::string> run() {
    for (reach(0, {}, Reach::surely); !to_scan_.empty(); to_scan_.pop_front()) scan(to_scan_.front());
    for (std::size_t i = 0; i < foresight_.reads.size(); ++i) {
      const auto& [file, check] = foresight_.reads[i];
      const bool is_pattern = file.find_first_of("*?[") != std::string::npos;
      const bool may_be_made = foresight_.writes_unknown_file || foresight_.written.contains(io::identity_of(file)) ||
                               (is_pattern && !foresight_.written.empty());
      if (!may_be_made) attempt(places_of_reads_[i], check);
    }
    return std::move(warnings_);
  }

 private:
  enum class Reach : std::uint8_t { never, perhaps, surely };

  struct Place {
    Location location;
    std::vector<Location> calls;
    Reach reach;
  };

  struct Visit {
    int routine;
    std::vector<Location> calls;
    Reach reach;
  };

  void reach(int routine, std::vector<Location> calls, Reach how) {
    if (how <= reached_[routine]) return;
    reached_[routine] = how;
    to_scan_.push_back({routine, std::move(calls), how});
  }

  // A loop is taken to run.
  void scan(const Visit& visit) {
    const std::vector<Code>& all = program_.routines[visit.routine].code;
    int passed_until = 0;
    bool is_in_if = false;
    for (int address = 0; address < std::ssize(all); ++address) {
      const Code& code = all[address];
      if (code.op == Op::statement) is_in_if = program_.statements[code.a].name == "if";
      if (code.op == Op::jump || (code.op == Op::jump_unless && is_in_if))
        passed_until = std::max(passed_until, code.a);
      const Reach how = address < passed_until ? Reach::perhaps : visit.reach;
      if (code.op == Op::execute) {
        foresee(program_.sites[code.a], all, {code.location, visit.calls, how});
      } else if (code.op == Op::begin_frames || code.op == Op::share_frames) {
        foresee_frames(all[address - 1], {code.location, visit.calls, how});
      } else if (code.op == Op::call) {
        std::vector<Location> calls{code.location};
        calls.insert(calls.end(), visit.calls.begin(), visit.calls.end());
        reach(program_.proc_calls[code.a].routine, std::move(calls), how);
      }
    }
  }

  std::optional<Value> literal(const Code& code) const {
    if (code.op == Op::argument) return Text{arguments_[code.a - 1], true};
    return code.op == Op::constant ? std::optional(program_.constants[code.a]) : std::nullopt;
  }

  void foresee(const Site& site, const std::vector<Code>& all, const Place& place) {
    std::vector<Binding> inputs;
    foresight_.unknown.clear();
    foresight_.is_certain = place.reach == Reach::surely;
    for (const auto& [parameter, location, address] : site.inputs) {
      const std::optional<Value> value = address >= 0 ? literal(all[address]) : std::nullopt;
      // The compiler has checked all but the arguments.
      const auto check = [&, wanted = parameter] { check_value(*wanted, *value); };
      if (value && (all[address].op != Op::argument || attempt({location, place.calls, place.reach}, check))) {
        inputs.push_back({parameter, *value});
      } else {
        foresight_.unknown.insert(parameter->name);
      }
    }
    if (site.instruction->foresee != nullptr) {
      std::vector<Binding> outputs(site.outputs.size());
      std::ranges::transform(site.outputs, outputs.begin(), [](const Parameter* output) { return Binding{output}; });
      const Call call(*site.instruction, context_, inputs, outputs);
      attempt(place, [&] { site.instruction->foresee(call, foresight_); });
    } else {
      for (const auto& [parameter, value] : inputs) {
        if (parameter->type != Type::file) continue;
        const std::string& file = std::get<Text>(value).text;
        foresight_.reads.push_back({file, [file] { io::check_readable(file); }});
      }
    }
    places_of_reads_.resize(foresight_.reads.size(), place);
  }

  void foresee_frames(const Code& code, const Place& place) {
    const std::optional<Value> source = literal(code);
    if (!source || !std::holds_alternative<Text>(*source)) return;
    const std::string& name = std::get<Text>(*source).text;
    foresight_.reads.push_back({name, [name] { io::check_readable(io::files_named_by(name).front()); }});
    places_of_reads_.push_back(place);
  }

  bool attempt(const Place& place, const std::function<void()>& check) {
    try {
      check();
      return true;
    } catch (const Error& error) {
      if (place.reach == Reach::surely) throw ScriptError(program_.files, place.location, error.what(), place.calls);
      warnings_.push_back(warning_text(program_.files, place.location,
                                       std::string("if this line runs, it will fail: ") + error.what(), place.calls));
      return false;
    }
  }

  const Program& program_;
  std::span<const std::string> arguments_;
  Context& context_;
  std::vector<Reach> reached_;  // By routine.
  std::deque<Visit> to_scan_;
  Foresight foresight_;
  std::vector<Place> places_of_reads_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> preflight(const Program& program, std::span<const std::string> arguments, Context& context) {
  return Preflight(program, arguments, context).run();
}

}  // namespace cnum
