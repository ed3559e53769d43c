#include "backends/cpu/folded.h"

#include "backends/ir/weights.h"

namespace cnum::cpu {
namespace {

using minivm::Opcode;

// In an image of one row or column, feedback from beside it is a constant or the line itself. Gives that constant.
double drop_idle_taps(Taps& taps, const Shape& shape, const Boundary& boundary) {
  if (shape.height > 1 && shape.width > 1) return 0;
  double constant = 0;
  std::map<std::pair<int, int>, double> weights;
  for (const auto& [down, right, weight] : std::exchange(taps, {})) {
    const std::pair along(shape.height == 1 ? 0 : down, shape.width == 1 ? 0 : right);
    const bool looks_outside = along != std::pair(down, right) && boundary.kind == Boundary::Kind::fixed;
    looks_outside ? constant += weight * boundary.value : weights[along] += weight;
  }
  for (const auto& [place, weight] : weights) {
    if (weight != 0) taps.push_back({place.first, place.second, weight});
  }
  return constant;
}

// A column and a row that make the template, if they are quicker.
std::optional<Factors> quicker_factors_of(const Taps& taps, Precision precision) {
  constexpr std::size_t kCostOfAPass = 12;  // In taps.
  std::optional<Factors> factors = taps.size() > kCostOfAPass ? factors_of(taps, precision) : std::nullopt;
  if (factors && factors->column.size() + factors->row.size() + kCostOfAPass > taps.size()) factors.reset();
  return factors;
}

}  // namespace

FoldedPlan::FoldedPlan(Context& context, StepPtr step, ir::EulerCnn cnn)
    : context_(context),
      step_(std::move(step)),
      cnn_(std::move(cnn)),
      canvas_(Canvas::of(step_->shape, step_->boundary)),
      drive_field_(cnn_.drive.opcode == Opcode::input ? cnn_.drive.index : step_->fields) {}

Field FoldedPlan::drive(const Gene& gene, double scale) {
  const auto* bias = std::get_if<double>(&gene.bias);
  const double offset = gene.z + (bias != nullptr ? *bias : 0);
  if (bias != nullptr && gene.control.empty()) return scale * offset;

  ir::Parameters parameters{offset, scale};
  const minivm::Stencil control = minivm::stencil_of(gene.control, parameters);
  const std::unique_ptr<Sweep>& sweep = drives_.find(control, true, [&] {
    RoutineBuilder builder(canvas_);
    std::vector<RoutineBuilder::Term> terms{{builder.input(0), control}};
    if (bias == nullptr) terms.push_back(RoutineBuilder::times(minivm::kUnitWeight, builder.input(1)));
    // Scaled last, so that terms which cancel give exactly 0: an unstable cell would blow any remainder up.
    builder.output(builder.apply(Opcode::multiply, builder.sum(terms, 0), builder.constant(1)));
    return Sweep::make(context_, canvas_, builder.finish(), step_->precision);
  });
  return sweep->compute({std::array{gene.input, gene.bias}, parameters}, step_->shape);
}

Scheme FoldedPlan::scheme_for(const Pull& pull) const {
  // With the standard output function, sums clamp x as they read it. Any other y is kept beside x, so that it is
  // computed once a step and not once for each neighbour that reads it.
  const bool stores_y = cnn_.output || !canvas_.boundary.survives_sat();
  const auto output_of = [&](RoutineBuilder& builder, Value x) {
    return cnn_.output ? builder.splice(*cnn_.output, {&x, 1}).front() : builder.apply(Opcode::sat, x);
  };
  Scheme scheme{!pull.column.empty() ? "folded-separable" : "folded", canvas_, {0, drive_field_}};
  if (step_->mask) scheme.loaded.push_back(*step_->mask);
  for (std::size_t plane = 0; plane < scheme.loaded.size(); ++plane) scheme.add_plane();
  const int weighed = stores_y ? scheme.add_plane() : 0;
  const int next_weighed = scheme.add_plane();
  std::swap(scheme.partners[weighed], scheme.partners[next_weighed]);

  RoutineBuilder builder(canvas_);
  const Value x = builder.input(0);
  builder.forgive_nan(x);
  Value y = stores_y ? builder.input(weighed) : output_of(builder, x);
  if (!pull.column.empty()) y = builder.sum(std::array{RoutineBuilder::Term{y, pull.column}});
  // x stays in the sum even when h is 1, so that a state that is not finite stays so.
  Value next = builder.sum_onto(builder.input(1), {RoutineBuilder::times(pull.keep, x), {y, pull.rest}});
  if (step_->mask) next = builder.apply(Opcode::select, builder.input(2), next, x);
  builder.output(next);
  if (!stores_y) {
    scheme.add_stage(builder.finish(), {{next_weighed, true}});
    return scheme;
  }
  builder.output(output_of(builder, next));
  scheme.add_stage(builder.finish(), {{0, false}, {next_weighed, true}});
  RoutineBuilder first_y(canvas_);
  first_y.output(output_of(first_y, first_y.input(0)));
  scheme.prologue = {first_y.finish(), {{weighed, true}}};
  return scheme;
}

std::unique_ptr<Run> FoldedPlan::start(Gene gene, ir::Parameters parameters) {
  const double h = gene.stepping.step;
  const double idle = drop_idle_taps(gene.feedback, step_->shape, step_->boundary);
  Pull pull{static_cast<ParameterId>(parameters.size())};
  parameters.insert(parameters.end(), {1 - h, 1 / h, -idle});
  if (std::optional<Factors> factors = quicker_factors_of(gene.feedback, step_->precision)) {
    pull.column = minivm::stencil_of(factors->column, parameters);
    gene.feedback = std::move(factors->row);
  }
  for (Tap& tap : gene.feedback) tap.weight *= h;
  pull.rest = minivm::stencil_of(gene.feedback, parameters);
  gene.z += idle;

  std::vector<Field> fields(step_->fields + 1);
  fields[drive_field_] = drive(gene, h);
  fields.front() = std::move(gene.start);
  if (step_->mask) fields[*step_->mask] = gene.stepping.mask;
  const std::shared_ptr<TiledPlan>& plan = plans_.find(pull, true, [&] {
    return std::make_shared<TiledPlan>(
        TiledPlan{context_, step_, scheme_for(pull), {{drive_field_, pull.keep + 1, pull.keep + 2}}});
  });
  return run_in_tiles(plan, std::move(fields), std::move(parameters));
}

}  // namespace cnum::cpu
