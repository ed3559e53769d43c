#include <cnum/cnum.h>
#include <fmt/format.h>

#include <atomic>

#include "backends/base/interrupts.h"
#include "backends/registry.h"
#include "grammar/parse.h"
#include "vm/api/cells.h"
#include "vm/api/completion.h"
#include "vm/api/help.h"
#include "vm/api/watchers.h"
#include "vm/bytecode/disassembler.h"
#include "vm/runtime/cost_table.h"
#include "vm/runtime/run.h"
#include "vm/values/deferred.h"
#include "vm/values/printing.h"

namespace cnum {
namespace {

void check_name(const std::string& name) {
  try {
    const syntax::Expression terms = syntax::parse_expression(name, "").statements[0].expression;
    if (terms.size() == 1 && terms[0].kind == syntax::Term::Kind::name && terms[0].text == name) return;
  } catch (const syntax::Fault&) {
  }
  throw Error(fmt::format("'{}' is no name: one has letters, digits and _, and starts with no digit", name));
}

Value matrix_of(const GeneCall::Template& weights) {
  if (weights.height < 1 || weights.weights.empty() || std::ssize(weights.weights) % weights.height != 0) {
    throw Error(fmt::format("{} weights do not make {} equal rows", weights.weights.size(), weights.height));
  }
  return std::make_shared<const Matrix>(
      Matrix{weights.height, std::ssize(weights.weights) / weights.height, weights.weights});
}

class StepCallback final : public Watcher {
 public:
  explicit StepCallback(std::function<void(const Step&)> callback) : callback_(std::move(callback)) {}

  std::int64_t on_step(const Step& step) override {
    // A run that settles is seen once before that is known, and once after.
    if (step.taken != std::exchange(last_, step.is_last ? -1 : step.taken) || !step.is_last) callback_(step);
    return 1;
  }

 private:
  std::function<void(const Step&)> callback_;
  std::int64_t last_ = -1;
};

}  // namespace

class Unheard final : private std::streambuf, public std::ostream {
 public:
  Unheard() : std::ostream(this) {}

 private:
  int overflow(int /*letter*/) override { return 0; }
};

struct CompiledScript::Code {
  Program program;
};

std::string CompiledScript::disassembly() const { return disassemble(code_->program); }
void CompiledScript::check_arguments(std::size_t count) const { cnum::check_arguments(code_->program, count); }

struct Machine::State {
  explicit State(Options chosen) : options(std::move(chosen)) {
    // Fields that were set directly are checked as their texts would be.
    options.set("backend", std::string(options.backend));
    if (options.dt != 0) options.set("dt", fmt::format("{}", options.dt));
    if (options.threads != 0) options.set("threads", std::to_string(options.threads));
    if (options.seed) options.set("seed", std::to_string(*options.seed));
    if (options.device) options.set("device", std::to_string(*options.device));
    if (options.device && !entry().has_cards)
      throw Error(fmt::format("--device picks a GPU, so it is for cuda and mpi:cuda, and not {}", options.backend));
    persistent.seeds = Seeds(options.seed);
    settings = {options.f64 ? Precision::f64 : Precision::f32,
                options.dt != 0 ? std::optional(options.dt) : std::nullopt,
                options.white_is_positive ? io::Levels{-1, 1} : io::Levels(), options.keeps_tables};
  }

  const BackendEntry& entry() const { return *std::ranges::find(backends(), options.backend, &BackendEntry::name); }

  // Made at its first use, so that compiling needs no GPU.
  Backend& backend() {
    if (!made)
      made = entry().make({options.threads, options.machine, options.execute_pes, options.device.value_or(0),
                           options.seed ? *options.seed + 1 : 0});
    return *made;
  }

  Communicator& communicator() { return entry().is_cluster ? backend().communicator() : Communicator::single(); }

  // If `work` fails on any rank, this throws on all.
  void together(const std::function<void()>& work) {
    Communicator& ranks = communicator();
    try {
      work();
    } catch (const FailedElsewhere&) {
      throw;
    } catch (const std::exception& error) {
      ranks.fail(message_of(error));
      throw;
    }
    ranks.barrier();
  }

  std::ostream& stream(std::ostream* chosen, std::ostream& usual) {
    if (!communicator().is_root()) return unheard;
    return chosen != nullptr ? *chosen : usual;
  }

  Program compile(Script script, const Source& source, const PersistentState& given, bool remembers) {
    CompileOptions chosen{{options.include_folders.begin(), options.include_folders.end()},
                          source.parameters,
                          {source.inputs.begin(), source.inputs.end()},
                          known};
    for (const auto& [name, value] : given.registers) chosen.registers.insert(name);
    if (remembers) gene_programs.clear();
    Program program;
    together([&] { program = cnum::compile(std::move(script), chosen, remembers ? &known : nullptr); });
    for (const std::string& warning : program.warnings) stream(options.warnings, std::cerr) << warning << '\n';
    return program;
  }

  // A call of run_gene() is compiled once, until a script brings new definitions or the set of registers changes.
  std::shared_ptr<const Program> gene_program(const std::string& text, const PersistentState& given) {
    constexpr std::size_t kMostPrograms = 256;
    std::string key = text;
    for (const auto& [name, value] : given.registers) key += '\0' + name;
    if (const auto found = gene_programs.find(key); found != gene_programs.end()) return found->second;
    if (gene_programs.size() == kMostPrograms) gene_programs.clear();
    return gene_programs[key] = std::make_shared<const Program>(compile({"<gene>", text}, {}, given, false));
  }

  // A param's replacement wins over a register from before the last run, but one that is set for this run must agree.
  void take_parameters(const Program& program) {
    for (const auto& [name, value] : program.replaced_parameters) {
      if (!set_for_next_run.contains(name) || is_unchanged(value, persistent.registers.at(name))) continue;
      throw Error(fmt::format("'{}' is given twice: as a param it is {}, and as a register {}; leave one out", name,
                              cnum::describe(value), cnum::describe(persistent.registers.at(name))));
    }
    for (const auto& [name, value] : program.replaced_parameters) persistent.passed_in.erase(name);
    set_for_next_run.clear();
  }

  void run(const Program& program, const std::vector<std::string>& arguments, PersistentState& with) {
    if (std::exchange(is_running, true)) throw Error("this machine is running a script already");
    const std::shared_ptr<void> when_done(nullptr, [&](void*) { is_running = false; });
    if (&with == &persistent) take_parameters(program);
    is_interrupted = false;
    const InterruptCheck check([&] {
      if (is_interrupted) throw Interrupted();
      watchers.on_pulse();
    });
    const std::optional<SimulatedMachine> simulated = backend().accountant().machine();
    Report timing(program, backend());
    std::ostream& out = stream(options.out, std::cout);
    watchers.on_run();
    together([&] {
      cnum::run(program, {backend(), out, settings, arguments, options.report || simulated ? &timing : nullptr,
                          stream(options.warnings, std::cerr), watchers.empty() ? nullptr : &watchers, &with});
    });
    out.flush();
    if (options.report) report = timing.json();
    if (simulated) costs = cnum::cost_table(timing, *simulated);
  }

  void set(const std::string& name, Value value) {
    check_name(name);
    if (is_running) throw Error("a register cannot be set while a script runs");
    persistent.registers[name] = std::move(value);
    persistent.passed_in.insert(name);
    set_for_next_run.insert(name);
  }

  const Value& value_of(const std::string& name) const {
    if (is_running) throw Error("a register cannot be read while a script runs");
    const auto found = persistent.registers.find(name);
    if (found != persistent.registers.end()) return found->second;
    throw Error(fmt::format("there is no register '{}'{}", name, did_you_mean(name, names())));
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto& [name, value] : persistent.registers) all.push_back(name);
    return all;
  }

  Value image_of(const CellView& cells) { return cnum::image_of(cells, backend(), settings.precision); }

  Cells cells_in(const Value& value) {
    if (const Shape shape = shape_of(value).value(); shape.height == 0) return {std::vector<float>(), 0, shape.width};
    const Image image = Tracer(backend(), settings.precision).image(value);
    return cells_of(*image.array, image.truth);
  }

  Options options;
  Settings settings;
  std::unique_ptr<Backend> made;
  PersistentState persistent;
  std::set<std::string> set_for_next_run;
  KnownDefinitions known;
  std::map<std::string, std::shared_ptr<const Program>> gene_programs;
  Watchers watchers;
  Unheard unheard;
  std::atomic<bool> is_interrupted = false;
  bool is_running = false;
  std::string report;
  std::string costs;
};

Machine::Machine(Options options) : state_(std::make_unique<State>(std::move(options))) {}
Machine::Machine(Machine&&) noexcept = default;
Machine& Machine::operator=(Machine&&) noexcept = default;
Machine::~Machine() = default;

CompiledScript Machine::compile(const Source& source) {
  CompiledScript script;
  script.code_ = std::make_shared<const CompiledScript::Code>(
      CompiledScript::Code{state_->compile({source.name, source.text, source.file}, source, state_->persistent, true)});
  return script;
}

void Machine::run(const CompiledScript& script, const std::vector<std::string>& arguments) {
  if (!script.code_) throw Error("this script was never compiled");
  state_->run(script.code_->program, arguments, state_->persistent);
}

void Machine::evaluate(const Source& expression, const std::string& name) {
  check_name(name);
  state_->run(
      state_->compile({expression.name, expression.text, expression.file, name}, expression, state_->persistent, false),
      {}, state_->persistent);
  state_->persistent.passed_in.insert(name);
}

GeneResult Machine::run_gene(const GeneCall& gene, const std::variant<double, CellView>& input,
                             const std::variant<double, CellView>& start) {
  const auto value_of = [&](const std::variant<double, CellView>& field) {
    return std::holds_alternative<double>(field) ? Number{std::get<double>(field)}
                                                 : state_->image_of(std::get<CellView>(field));
  };
  // A copy, as the gene's own definition and the options may read registers.
  PersistentState own = state_->persistent;
  const auto give = [&](const char* name, Value value) {
    return own.registers.insert_or_assign(name, std::move(value)).first->first;
  };
  if (!gene.name.empty()) check_name(gene.name);
  std::string text = gene.name.empty()
                         ? fmt::format("def _gene z={} A={} B={}\n_gene", give("_z", Number{gene.z}),
                                       give("_A", matrix_of(gene.feedback)), give("_B", matrix_of(gene.control)))
                         : "include ip.cdo\n" + gene.name;
  text += fmt::format(" {} {} _y", give("_U", value_of(input)), give("_X0", value_of(start)));
  if (gene.time) text += " " + give("_time", Number{*gene.time});
  if (gene.dt) text += " dt=" + give("_dt", Number{*gene.dt});
  state_->run(*state_->gene_program(text + " state=_x " + gene.options, own), {}, own);
  return {state_->cells_in(own.registers.at("_y")), state_->cells_in(own.registers.at("_x"))};
}

int Machine::rank() const { return state_->communicator().rank(); }
int Machine::ranks() const { return state_->communicator().size(); }

Source Machine::read_once(const std::function<Source()>& read) {
  Communicator& communicator = state_->communicator();
  Source source;
  state_->together([&] {
    if (communicator.is_root()) source = read();
    for (std::string* text : {&source.text, &source.name, &source.file})
      *text = communicator.broadcast(std::move(*text), 0);
  });
  return source;
}

void Machine::interrupt() noexcept { state_->is_interrupted = true; }

void Machine::set(const std::string& name, double number) { state_->set(name, Number{number}); }
void Machine::set(const std::string& name, const std::string& text) { state_->set(name, Text{text}); }
void Machine::set(const std::string& name, const CellView& cells) { state_->set(name, state_->image_of(cells)); }

Register Machine::get(const std::string& name) const {
  const Value& value = state_->value_of(name);
  if (const auto* text = std::get_if<Text>(&value)) return text->text;
  if (const auto* number = std::get_if<Number>(&value)) return number->value;
  return state_->cells_in(value);
}

std::optional<SharedCells> Machine::share(const std::string& name) const {
  const Value& value = state_->value_of(name);
  if (!is_image(value)) return std::nullopt;
  if (const auto* image = std::get_if<Image>(&value)) {
    const ArrayPtr array = realised(image->array);
    if (const void* cells = array->host_cells()) {
      return with_cell_type(array->precision(), [&, own = array->shape()]<class Cell>(Cell) {
        return SharedCells{{static_cast<const Cell*>(cells),
                            own.height,
                            own.width,
                            own.channels,
                            {own.width, 1, own.plane_cells()},
                            image->truth,
                            own.filters},
                           array};
      });
    }
  }
  const auto copy = std::make_shared<const Cells>(state_->cells_in(value));
  return SharedCells{copy->view(), copy};
}

void Machine::erase(const std::string& name) {
  state_->value_of(name);
  state_->persistent.registers.erase(name);
  state_->persistent.passed_in.erase(name);
  state_->set_for_next_run.erase(name);
}

std::vector<std::string> Machine::registers() const { return state_->names(); }

std::string Machine::describe(const std::string& name) const {
  constexpr Index kFewCells = 64;
  const Value& value = state_->value_of(name);
  const Unaccounted looking(state_->backend().accountant());
  Tracer tracer(state_->backend(), state_->settings.precision);
  const std::optional<Shape> shape = shape_of(value);
  if (!shape || shape->height == 0) return printed(value, tracer);
  return fmt::format("{} {}, from {} to {}{}", to_string(*shape), is_truth(value) ? "truth image" : "image",
                     to_string(tracer.reduce(value, Reduction::min)), to_string(tracer.reduce(value, Reduction::max)),
                     shape->cells() <= kFewCells ? ": " + printed(value, tracer) : "");
}

void Machine::watch(std::shared_ptr<Watcher> watcher) { state_->watchers.add(std::move(watcher)); }
void Machine::on_each_step(std::function<void(const Step&)> callback) {
  watch(std::make_shared<StepCallback>(std::move(callback)));
}

std::string Machine::report() const { return state_->report; }
std::string Machine::cost_table() const { return state_->costs; }

std::string Machine::help_on(std::string_view name) const {
  const std::optional<std::string> own = help_on_own(name, state_->known);
  return own ? *own : cnum::help_on(name);
}

std::vector<std::string> Machine::names_for(std::string_view line) const {
  return completions(line, registers(), state_->known);
}

void write_text_file(const std::string& file, std::string_view text) { io::write_text(file, text); }
void check_writable(const std::string& file) { io::check_writable(file); }

}  // namespace cnum
