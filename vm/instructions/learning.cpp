#include <fmt/format.h>

#include "backends/base/error.h"
#include "vm/instructions/boundaries.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/files.h"
#include "vm/instructions/gene.h"
#include "vm/instructions/stepping.h"
#include "vm/io/naming.h"
#include "vm/learning/definition_text.h"
#include "vm/learning/search.h"

namespace cnum {
namespace {

// LEARN has options of its own by these names.
constexpr std::string_view kGeneBits = "the gene's bits";
constexpr std::string_view kGeneSeed = "the gene's seed";
// The optimiser's memory grows as the square of their number, and its time as the cube.
constexpr std::size_t kMostFreeWeights = 1000;

constexpr std::array<std::string_view, 16> kOptionsOfTheDef{"z",        "A",     "B",    "bias",   "mask", "boundary",
                                                            "left",     "right", "top",  "bottom", "dt",   "method",
                                                            "mismatch", "bits",  "seed", "binary"};

std::string_view hidden_name(std::string_view gene_option) {
  return gene_option == "bits" ? kGeneBits : gene_option == "seed" ? kGeneSeed : gene_option;
}

bool is_free(const Call& call, char part) { return call.word("free").find(part) != std::string_view::npos; }

learning::SearchOptions search_options_of(const Call& call) {
  const auto given = [&](std::string_view name) {
    if (const Value* weights = weights_of(call, name)) return call.tracer().matrix(*weights);
    return name == "z" ? Matrix() : Matrix{3, 3, std::vector<double>(9)};
  };
  learning::SearchOptions options{.given = {given("z"), given("A"), given("B")},
                                  .freedom = {.z = is_free(call, 'z'),
                                              .feedback = is_free(call, 'A'),
                                              .control = is_free(call, 'B'),
                                              .bound = call.number("bound")},
                                  .seed = static_cast<std::uint64_t>(call.whole("seed")),
                                  .budget = call.whole("budget"),
                                  .goal = call.number("goal")};
  if (call.word("symmetry") == "mirror") options.freedom.symmetry = learning::Symmetry::mirror;
  if (call.word("symmetry") == "isotropic") options.freedom.symmetry = learning::Symmetry::isotropic;
  if (call.find("bits") != nullptr) options.freedom.bits = static_cast<int>(call.whole("bits"));
  if (const std::size_t count = learning::Space(options.given, options.freedom).size(); count > kMostFreeWeights) {
    throw Error(fmt::format("this gene has {} free weights, and the limit is {}; free= and symmetry= make them fewer",
                            count, kMostFreeWeights));
  }
  return options;
}

ArrayPtr finite_target(const Call& call, const Value& target, const Shape& shape) {
  Tracer& tracer = call.tracer();
  const Image image = tracer.image(tracer.sized(target, {shape.height, shape.width}));
  if (!std::isfinite(tracer.reduce(tracer.apply(minivm::Opcode::abs, {image}), Reduction::max).value)) {
    throw Error("the target has a cell that is infinite or NaN");
  }
  return image.array;
}

void keep(Call& call, const Gene& gene, const learning::Objective& objective, const learning::Finding& finding) {
  const learning::Weights& weights = finding.weights;
  Context& context = call.context();
  auto& learned = context.lasting<LearnedWeights>()[call.text("identity")];
  if (is_free(call, 'z')) learned["z"] = Number{weights.z.entries.front()};
  if (is_free(call, 'A')) learned["A"] = std::make_shared<const Matrix>(weights.feedback);
  if (is_free(call, 'B')) learned["B"] = std::make_shared<const Matrix>(weights.control);
  if (call.find("save") == nullptr || !context.backend().communicator().is_root()) return;
  const double dt = objective.dt_for(weights);
  const BoundaryOptions options = boundary_of(call);
  std::map<std::string_view, Boundary> boundary{{"boundary", {}}};
  for (std::size_t i = 0; i < options.given.size(); ++i) {
    if (options.given[i]) boundary[boundary_options()[i].name] = *options.given[i];
  }
  io::write_text(call.text("save"),
                 fmt::format("-- A learned gene (format 2), with a mean squared error of {:.3g}.\n", finding.error) +
                     learning::definition_text(call.text("gene"), gene, weights, dt, call.number("time"),
                                               call.word("binary"), boundary));
}

void check_saving(const std::string& file) {
  if (io::ending_of(file) == ".tem")
    throw Error("save= writes CDO, which a .tem file cannot hold; end its name in .cdo");
  io::check_writable(file);
}

void foresee_learning(const Call& call, Foresight& foresight) {
  if (const std::string* file = foresee_write(call, "save", foresight)) check_saving(*file);
}

void learn(Call& call) {
  Context& context = call.context();
  const GeneFields fields = gene_fields(call);
  const Value target = call.tracer().signed_truth(call["target"]);
  const Shape shape = network_shape(call, std::array{fields[0], fields[1], fields[2], target});
  const Stepping stepping = stepping_of(call, shape);
  equal_steps_in(call.number("time"), given_dt(call).value_or(1));  // For its check of the limit.
  const ArrayPtr wanted = finite_target(call, target, shape);
  const Gene gene = gene_of(call, stepping, fields, kGeneBits, kGeneSeed);
  const learning::SearchOptions options = search_options_of(call);
  if (call.find("save") != nullptr && context.backend().communicator().is_root()) {
    check_saving(call.text("save"));
    if (gene.stepping.mask || std::holds_alternative<ArrayPtr>(gene.bias))
      context.warn("save= writes no images, so give mask= and bias= on each call");
  }

  learning::Objective objective(context.backend(), {gene, call.number("time"), given_dt(call), wanted});
  learning::Finding best;
  try {
    learning::search(objective, options, best, [&] {
      if (context.observer() == nullptr) return;
      context.observer()->on_remark(fmt::format("trial {} of {}, error {:.3g}, margin {:.3f}", best.trials,
                                                options.budget, best.error, best.margin));
    });
  } catch (const Interrupted&) {
    if (std::isfinite(best.error)) keep(call, gene, objective, best);
    throw;
  }
  if (!std::isfinite(best.error))
    throw Error(
        "the state became infinite or NaN in every trial; try a smaller dt, and check that the inputs are finite");
  keep(call, gene, objective, best);
  if (best.error > options.goal && !call.wants("error")) {
    context.warn(fmt::format(
        "LEARN spent its budget={} trials, and got to an error of {:.3g}; with error=REGISTER this is no warning",
        options.budget, best.error));
  }
  context.count_steps(objective.steps_taken(), objective.path());
  call.give("error", Number{best.error});
  call.give("margin", Number{best.margin});
  call.give("trials", Number{static_cast<double>(best.trials)});
}

Instruction declared_learn() {
  Instruction instruction{
      .name = "LEARN",
      .summary = "Changes a gene's z, A and B, so that GENE U X0 out TIME comes as near TARGET as it can.",
      .operands = {{"gene", Type::text, "The name of a def. A template that it lacks is 3 x 3, and starts at 0."},
                   {"U", Type::image, "The input. Each channel is one example."},
                   {"X0", Type::image, "The state at the start."},
                   {"target", Type::image, "The output that is wanted."},
                   {.name = "time", .type = Type::number, .help = "How long the gene runs.", .range = kPositive},
                   {.name = "output", .presence = Presence::hidden},
                   {.name = "captured", .presence = Presence::hidden},
                   {.name = "identity", .presence = Presence::hidden}},
      .options =
          {{.name = "free",
            .type = Type::word,
            .help = "What may change.",
            .words = {"zAB", "zA", "zB", "AB", "z", "A", "B", "Az", "Bz", "BA", "zBA", "AzB", "ABz", "BzA", "BAz"}},
           {.name = "symmetry",
            .type = Type::word,
            .help = "Of the free templates: mirror is left as right and up as down; isotropic adds rows as columns.",
            .words = {"none", "mirror", "isotropic"}},
           {.name = "bound",
            .type = Type::number,
            .help = "No free weight is larger in size.",
            .range = {1e-3, 1e6},
            .fallback = 10},
           {.name = "bits",
            .type = Type::whole,
            .help = "Free weights are multiples of 2^-bits.",
            .range = {0, kMaxFractionBits}},
           {.name = "seed",
            .type = Type::whole,
            .help = "The same seed gives the same gene.",
            .range = kCount,
            .fallback = 1},
           {.name = "budget",
            .type = Type::whole,
            .help = "The most trials: runs of the gene.",
            .range = {1, kCount.most},
            .fallback = 200000},
           {.name = "goal",
            .type = Type::number,
            .help = "An error that is small enough.",
            .range = kNotNegative,
            .fallback = 1e-8},
           {"error", Type::destination, "Gets the mean squared difference; missing the goal is then no warning."},
           {"margin", Type::destination, "Gets how far z may move with no cell going wrong, over the weights' norm."},
           {"trials", Type::destination, "Gets how many were made."},
           {"save", Type::file, "Writes the gene as a def to include, also on Ctrl-C."}},
      .example =
          "def g boundary=-1\nLEARN g (a > 0) 0 (a <= 0) 5 free=zB symmetry=isotropic budget=200 error=e save=g.cdo",
      .run = learn,
      .foresee = foresee_learning};
  for (const std::string_view name : kOptionsOfTheDef) {
    Parameter& hidden = instruction.operands.emplace_back(gene_instruction().parameter(name));
    hidden.name = hidden_name(name);
    hidden.presence = Presence::hidden;
  }
  return instruction;
}

}  // namespace

std::vector<Instruction> learning_instructions() { return {declared_learn()}; }

const Instruction& learn_instruction() {
  static const Instruction& instruction = *find_instruction("LEARN");
  return instruction;
}

const Instruction& forget_instruction() {
  static const Instruction instruction{
      .name = "forget", .operands = {{.name = "identity", .presence = Presence::hidden}}, .run = [](Call& call) {
        call.context().lasting<LearnedWeights>().erase(call.text("identity"));
      }};
  return instruction;
}

const Parameter* learn_operand_for(const Parameter& gene_option) {
  if (std::ranges::count(kOptionsOfTheDef, gene_option.name) == 0) return nullptr;
  return &learn_instruction().parameter(hidden_name(gene_option.name));
}

}  // namespace cnum
