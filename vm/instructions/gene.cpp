#include "vm/instructions/gene.h"

#include <cmath>

#include "backends/base/error.h"
#include "backends/ir/passes/sides.h"
#include "vm/instructions/boundaries.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/run_driver.h"
#include "vm/instructions/stepping.h"

namespace cnum {
namespace {

Field field_of(const Value& value, const Shape& shape, Tracer& tracer) {
  if (const std::optional<double> number = number_in(value)) return *number;
  return tracer.image(tracer.sized(value, {shape.height, shape.width})).array;
}

// A truth image, or a mask of 0 and 1 or of 0 and 255, becomes -1 and +1. Anything else stays.
Value signed_mask(const Value& value, Tracer& tracer) {
  using minivm::Opcode;
  constexpr Index kFewCells = 64;
  if (is_truth(value) || !shape_of(value)) return tracer.signed_truth(value);
  Image image = tracer.image(value);
  const Unaccounted checking(tracer.backend().accountant());
  // Most other images give themselves away at once.
  const Shape& shape = image.array->shape();
  const std::vector<double> first = read_cells(*image.array, {.width = std::min(shape.width, kFewCells)});
  if (std::ranges::any_of(first, [](double cell) { return cell != 0 && cell != 1 && cell != 255; })) return image;
  for (const double on : {1, 255}) {
    const Value fits = tracer.apply(Opcode::logical_or, {tracer.apply(Opcode::equal, {image, Number{0}}),
                                                         tracer.apply(Opcode::equal, {image, Number{on}})});
    if (tracer.reduce(fits, Reduction::min).value > 0) return tracer.apply(Opcode::bipolar, {image});
  }
  return image;
}

Matrix template_of(const Call& call, std::string_view name) {
  const Value* given = weights_of(call, name);
  Matrix weights = given != nullptr ? call.tracer().matrix(*given) : Matrix();
  for (const double weight : weights.entries) {
    if (!std::isfinite(weight)) throw Error(std::string(name) + " has a weight that is infinite or NaN");
  }
  return weights;
}

minivm::Program output_function(const Call& call, const Stepping& stepping) {
  Tracer& tracer = call.tracer();
  tracer.set_boundary(boundary_of(call));
  const Value x = tracer.layer(stepping.shape);
  std::vector<Value> operands = call.all("captured");
  operands.insert(operands.begin(), x);
  const std::vector<Value> y = call.context().trace(std::get<Formula>(call["output"]), std::move(operands));
  std::optional<minivm::Program> program = tracer.function_of(y.front(), x);
  if (!program) throw Error("an output function can read x and numbers, but no other image; dynamics can read any");
  return *std::move(program);
}

void run_gene(Call& call) {
  Tracer& tracer = call.tracer();
  const GeneFields fields = gene_fields(call);
  const Shape shape = network_shape(call, fields);
  const Gene gene = gene_of(call, stepping_of(call, shape), fields);
  check_start(call, fields[1]);

  Backend& backend = call.context().backend();
  const auto constant_part = [&](Moment::Part part) {
    if (part == Moment::Part::feed_forward) return feed_forward_of(backend, gene);
    return tracer.image(tracer.sized(fields[part == Moment::Part::input ? 0 : 1], shape)).array;
  };
  const Run::Result result = RunDriver::run(call, {gene, constant_part, call.wants("state")});
  call.give("out", Image{result.output});
  if (call.wants("state")) call.give("state", Image{result.layers.front()});
}

}  // namespace

const Value* weights_of(const Call& call, std::string_view part) {
  const Value* identity = call.find("identity");
  if (identity == nullptr || call.comes_before(part, "identity")) return call.find(part);
  const LearnedWeights& learned = call.context().lasting<LearnedWeights>();
  const auto gene = learned.find(std::get<Text>(*identity).text);
  return gene != learned.end() && gene->second.contains(part) ? &gene->second.at(part) : call.find(part);
}

GeneFields gene_fields(const Call& call) {
  const Value* bias = call.find("bias");
  const auto signed_operand = [&](std::string_view name) {
    const bool is_binary = call.word("binary") == name || call.word("binary") == "both";
    return is_binary ? signed_mask(call[name], call.tracer()) : call.tracer().signed_truth(call[name]);
  };
  return {signed_operand("U"), signed_operand("X0"), bias != nullptr ? *bias : Number{0}};
}

Gene gene_of(const Call& call, const Stepping& stepping, const GeneFields& fields, std::string_view bits,
             std::string_view seed) {
  const Value* z = weights_of(call, "z");
  Tracer& tracer = call.tracer();
  Gene::Variables numbers{z != nullptr ? tracer.variable_of(*z) : 0,
                          tracer.variable_of(fields[0]),
                          tracer.variable_of(fields[1]),
                          tracer.variable_of(fields[2]),
                          template_of(call, "A"),
                          template_of(call, "B")};
  Gene gene{.stepping = stepping,
            .z = z != nullptr ? *number_in(*z) : 0,
            .feedback = taps_of(numbers.feedback),
            .control = taps_of(numbers.control),
            .input = field_of(fields[0], stepping.shape, tracer),
            .start = field_of(fields[1], stepping.shape, tracer),
            .bias = field_of(fields[2], stepping.shape, tracer)};
  if ((numbers.z | numbers.input | numbers.start | numbers.bias | numbers.feedback.first_variable |
       numbers.control.first_variable) != 0)
    gene.variables = std::make_shared<const Gene::Variables>(std::move(numbers));
  const Sides sides = boundary_of(call).sides();
  if (!sides.are_alike()) gene.sides = sides;
  gene.stepping.boundary = gene.sides ? ir::base_of({&sides, 1}) : sides.of.front();
  if (call.find("output") != nullptr) {
    gene.output = output_function(call, stepping);
    check_reach(reach_of(gene.feedback) + reach_of(*gene.output));
  }
  if (call.number("mismatch") > 0)
    gene.mismatch = {call.number("mismatch"), static_cast<std::uint64_t>(call.whole(seed))};
  if (call.find(bits) != nullptr) {
    if (stepping.method != Method::euler) throw Error("bits= is fixed-point Euler, so it takes no other method");
    gene.bits = static_cast<int>(call.whole(bits));
  }
  return gene;
}

const Instruction& gene_instruction() {
  static const Instruction instruction{
      .name = "gene",
      .summary = "Runs x' = -x + sum(A * y) + sum(B * u) + z. Options go on the def or on the call, which wins.",
      .operands = {{"U", Type::image, "The input."},
                   {"X0", Type::image, "The state at the start."},
                   {"out", Type::destination, "The output y at the end."},
                   time_operand(),
                   {.name = "output", .presence = Presence::hidden},
                   {.name = "captured", .presence = Presence::hidden},
                   {.name = "identity", .presence = Presence::hidden},
                   {.name = "own dt", .presence = Presence::hidden}},
      .options = with_stepping_options({
          {.name = "z", .type = Type::number, .help = "The bias of every cell.", .fallback = 0, .has_slope = true},
          {"A", Type::weights, "The feedback template; absent is 0."},
          {"B", Type::weights, "The control template; absent is 0."},
          {"bias", Type::image, "Added to z, cell by cell."},
          {.name = "binary",
           .type = Type::word,
           .help = "The operands that are black and white: there a mask of 0 and 1, or of 0 and 255, is -1 and +1.",
           .words = {"none", "U", "X0", "both"}},
          {"state", Type::destination, "Gets x at the end."},
          {.name = "bits",
           .type = Type::whole,
           .help = "Fixed-point Euler, in multiples of 2^-bits.",
           .range = {0, kMaxFractionBits}},
          {.name = "mismatch",
           .type = Type::number,
           .help = "The deviation of a normal relative error in each cell's own copy of each weight and of z.",
           .range = kNotNegative,
           .fallback = 0},
          {.name = "seed",
           .type = Type::whole,
           .help = "Picks the errors of mismatch.",
           .range = kCount,
           .fallback = 1},
      }),
      .example = "def blur A=[0 .25 0; .25 0 .25; 0 .25 0] boundary=zeroflux\nblur 0 a out 4 state=x",
      .run = run_gene,
      .foresee = RunDriver::foresee,
      .has_gradient = true};
  return instruction;
}

}  // namespace cnum
