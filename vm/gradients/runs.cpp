#include "vm/gradients/runs.h"

#include <algorithm>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "backends/interface/map_run.h"
#include "backends/ir/passes/flatten.h"
#include "vm/gradients/maps.h"

namespace cnum::gradients {

ArraySlots arrays_of(Equations& equations) {
  ArraySlots slots{std::visit([](auto& own) { return &own.stepping.mask; }, equations)};
  if (auto* gene = std::get_if<Gene>(&equations)) {
    for (Field* field : {&gene->input, &gene->start, &gene->bias}) {
      if (auto* array = std::get_if<ArrayPtr>(field)) slots.push_back(array);
    }
  } else {
    for (ArrayPtr& input : std::get<Dynamics>(equations).inputs) slots.push_back(&input);
  }
  return slots;
}

std::size_t layer_count(const Equations& equations) {
  const auto* dynamics = std::get_if<Dynamics>(&equations);
  return dynamics != nullptr ? dynamics->rates.results.size() : 1;
}

// Without the variables, so that zeros and equal weights get their fast paths.
std::unique_ptr<Run> start_run(Backend& backend, const Equations& equations) {
  if (const auto* dynamics = std::get_if<Dynamics>(&equations)) return backend.start(*dynamics);
  Gene gene = std::get<Gene>(equations);
  gene.variables.reset();
  return backend.start(gene);
}

class RunAdjoints::Pass {
 public:
  using Role = ir::AdjointStep::Role;

  Pass(RunAdjoints& known, Backward& backward, const Equations& equations, const Tape::Operands& operands)
      : known_(known),
        backward_(backward),
        backend_(backward.backend()),
        equations_(equations),
        operands_(operands),
        call_(std::visit([](const auto& own) { return ir::separate(own); }, equations)),
        step_(known.steps_.find(call_.form, true, [&] { return std::make_shared<ir::Step>(step_of(call_.form)); })),
        adjoints_(step_->fields, {step_->shape, step_->precision}) {
    call_.parameters.insert(call_.parameters.end(), step_->constants.begin(), step_->constants.end());
    for (const auto& [field, noise] : call_.drawn) call_.fields[field] = backend_.noise(noise);
    call_.fields.resize(step_->fields);
    fields_ = set_up(backend_, *step_, call_.fields, call_.parameters);
    find_unknowns();
  }

  void pull_back(std::int64_t steps) {
    const ArrayPtr& of_output = operands_.seeds.back();
    find_states(of_output ? steps : steps - 1);
    for (ir::FieldId layer = 0; layer < step_->layers; ++layer) adjoints_[layer].sum = operands_.seeds[layer];
    if (of_output) pull(*step_->output, fields_at(steps), call_.parameters, {of_output});

    for (const Planned& planned : plans()) {
      for (; steps >= planned.steps; steps -= planned.steps) pull_steps(planned, steps - planned.steps);
    }
    while (steps > 0) pull_stages(--steps);
    for (const auto& [parameter, shares] : shares_)
      backward_.add(call_.variables.at(parameter), sum_of(cellwise({shares}, [](auto of) { return of[0]; })));

    for (const ir::Setup& setup : step_->setup) {
      if (const ArrayPtr seed = std::move(adjoints_[setup.field].sum))
        pull(setup, call_.fields, call_.parameters, {seed});
    }
    for (ir::FieldId field = 0; field < step_->fields; ++field) pass_on(field);
  }

 private:
  // A single step of such a Step is quicker as a Map, which copies no more than it must.
  static bool is_one_map(const ir::Step& step) { return step.layers == 1 && step.stages.size() == 1; }

  ArrayPtr one_map(const ir::Step& step, const ir::Stage& stage, const Arrays& fields,
                   const ir::Parameters& parameters) const {
    Map map = map_of(step, stage, fields, parameters);
    map.may_flush = true;
    return backend_.map(map);
  }

  double sum_of(const Map& cells) const { return backend_.reduce(cells, Reduction::sum); }

  // Of the array that the call gives for a field.
  Adjoint* given_adjoint(ir::FieldId field) const {
    const auto input = std::ranges::find(operands_.inputs, call_.fields[field]);
    return input != operands_.inputs.end() ? operands_.adjoints[input - operands_.inputs.begin()] : nullptr;
  }

  void find_unknowns() {
    for (const auto& [parameter, variable] : call_.variables) {
      if (backward_.follows(variable)) unknowns_.parameters.insert(parameter);
    }
    for (ir::FieldId field = 0; field < step_->fields; ++field) {
      unknowns_.inputs.push_back(field < step_->layers || step_->is_scratch(field) || given_adjoint(field) != nullptr ||
                                 call_.drawn_variables.contains(field));
    }
    for (const ir::Setup& setup : step_->setup) {
      if (varying_nodes(setup.graph, unknowns_of(setup, unknowns_)).back()) unknowns_.inputs[setup.field] = true;
    }
  }

  void find_states(std::int64_t last) {
    states_.emplace_back(fields_.begin(), fields_.begin() + step_->layers);
    if (is_one_map(*step_)) {
      const ir::Stage stage = flattened(*step_, 0);
      for (std::int64_t at = 0; at < last; ++at)
        states_.push_back({one_map(*step_, stage, fields_at(at), parameters_at(at))});
      return;
    }
    const std::unique_ptr<Run> run = last > 0 ? start_run(backend_, equations_) : nullptr;
    while (std::ssize(states_) <= last) {
      run->advance_unchecked(1);
      states_.push_back(run->show(false).layers);
    }
  }

  Arrays fields_at(std::int64_t step) const {
    Arrays fields = fields_;
    std::ranges::copy(states_[step], fields.begin());
    return fields;
  }

  ir::Parameters parameters_at(std::int64_t step) const {
    ir::Parameters parameters = call_.parameters;
    call_.clock.set(parameters, step);
    return parameters;
  }

  void pull(const ir::Expression& expression, const Arrays& fields, const ir::Parameters& parameters,
            const Arrays& seeds) {
    Map map = map_of(*step_, expression, fields, parameters);
    map.program.variables = call_.variables;
    std::vector<Adjoint*> adjoints;
    for (const ir::FieldId field : expression.reads)
      adjoints.push_back(unknowns_.inputs[field] ? &adjoints_[field] : nullptr);
    gradients::pull_back(backward_, map, seeds, adjoints);
  }

  const std::vector<Planned>& plans() {
    constexpr int kMostStages = 9;  // Of an adjoint Step. Each adds to its halos and its planes.
    Key key{call_.form, unknowns_, exponents_of(step_->stages.front().graph, unknowns_, call_.parameters)};
    std::erase_if(key.exponents, [&](const auto& exponent) { return step_->varies(exponent.first); });
    return known_.plans_.find(key, true, [&] {
      std::vector<Planned> plans;
      const int most = kMostStages / (2 * static_cast<int>(step_->stages.size()) - 1);
      for (int steps = std::min(most, 4); steps > 0; steps = steps > 1 ? 1 : 0) {
        const auto parameters = static_cast<int>(call_.parameters.size());
        if (std::optional<ir::AdjointStep> made = adjoint_of(*step_, steps, parameters, unknowns_, key.exponents))
          plans.push_back({*made, steps, backend_.plan(std::make_shared<ir::Step>(made->step))});
      }
      return plans;
    });
  }

  // Where a sum is kept from one run of an adjoint Step to the next.
  ArrayPtr* sum_for(const Role& role) {
    if (role.kind == Role::Kind::adjoint) return &adjoints_[role.index].sum;
    return role.kind == Role::Kind::share ? &shares_[role.index] : nullptr;
  }

  void pull_steps(const Planned& planned, std::int64_t first) {
    const auto& [step, roles, weighings] = planned.adjoint;
    if (!zeros_) zeros_ = backend_.map(constant_map(step.shape, step.precision, 0));
    Arrays fields;
    for (const Role& role : roles) {
      ArrayPtr* sum = sum_for(role);
      fields.push_back(role.kind == Role::Kind::constant ? fields_[role.index]
                       : role.kind == Role::Kind::state  ? states_[first + role.at][role.index]
                       : sum != nullptr && *sum          ? std::move(*sum)
                                                         : zeros_);
    }
    ir::Parameters parameters = parameters_at(first);
    for (int later = 1; later < planned.steps; ++later)
      std::copy_n(parameters_at(first + later).begin() + step_->first_varying, step_->varying,
                  std::back_inserter(parameters));
    parameters.insert(parameters.end(), step.constants.begin(), step.constants.end());

    Arrays layers;
    if (is_one_map(step)) {
      layers = {one_map(step, step.stages.front(), fields, parameters)};
    } else {
      const std::unique_ptr<Run> run = planned.plan(fields, parameters);
      run->advance_unchecked(1);
      layers = run->show(false).layers;
    }
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      if (ArrayPtr* sum = sum_for(roles[layer])) *sum = layers[layer];
    }
    const auto layer_for = [&](const Role& role) {
      return layers[std::ranges::find(planned.adjoint.roles, role) - planned.adjoint.roles.begin()];
    };
    for (int i = 0; i < std::ssize(weighings); ++i) {
      const auto& [weighing, reads, seed, factors] = weighings[i];
      const ArrayPtr operand =
          reads ? backend_.map(map_of(*step_, {weighing.operand, *reads}, fields_at(first), parameters))
                : layer_for({Role::Kind::operand, i});
      double factor = 1;
      for (const ir::ParameterId id : factors) factor *= parameters[id];
      pull_weights(backward_, weighing.taps, call_.variables, operand, weighing.boundary(step.boundary, parameters),
                   seed ? fields[*seed] : layer_for({Role::Kind::seed, i}), factor);
    }
    states_.resize(first);
  }

  void pull_stages(std::int64_t at) {
    const ir::Parameters parameters = parameters_at(at);
    for (std::size_t index = stages_.size(); index < step_->stages.size(); ++index)
      stages_.push_back(flattened(*step_, index));
    std::vector<Arrays> before{fields_at(at)};
    for (const ir::Stage& stage : std::span(stages_).first(stages_.size() - 1)) {
      Arrays after = before.back();
      Map map = map_of(*step_, stage, after, parameters);
      for (std::size_t i = 0; i < stage.writes.size(); ++i) {
        map.program = {part_of(stage.graph, stage.graph.results[i]), parameters};
        after[stage.writes[i]] = backend_.map(map);
      }
      before.push_back(std::move(after));
    }
    for (; !before.empty(); before.pop_back()) {
      check_interrupt();
      const ir::Stage& stage = stages_[before.size() - 1];
      Arrays seeds;
      for (const ir::FieldId field : stage.writes) seeds.push_back(std::move(adjoints_[field].sum));
      pull(stage, before.back(), parameters, seeds);
    }
    states_.resize(at);
  }

  void pass_on(ir::FieldId field) {
    const ArrayPtr& sum = adjoints_[field].sum;
    if (!sum) return;
    if (Adjoint* given = given_adjoint(field)) backward_.add(*given, sum);
    if (const auto drawn = call_.drawn_variables.find(field); drawn != call_.drawn_variables.end()) {
      const auto& [variable, slopes] = drawn->second;
      backward_.add(variable, sum_of(cellwise({sum, backend_.noise(slopes)}, [](auto of) { return of[0] * of[1]; })));
    }
  }

  RunAdjoints& known_;
  Backward& backward_;
  Backend& backend_;
  const Equations& equations_;
  const Tape::Operands& operands_;
  ir::Separated call_;
  StepPtr step_;
  std::vector<ir::Stage> stages_;  // Flattened, if they are pulled one by one.
  Arrays fields_;                  // As they are set up.
  ir::Unknowns unknowns_;          // Its inputs are the fields.
  std::vector<Arrays> states_;     // At the start of each step that is still to be pulled.
  std::vector<Adjoint> adjoints_;  // By field.
  std::map<ir::ParameterId, ArrayPtr> shares_;
  ArrayPtr zeros_;
};

void RunAdjoints::pull_back(Backward& backward, Equations equations, std::int64_t steps,
                            const Tape::Operands& operands) {
  if (const auto* gene = std::get_if<Gene>(&equations); gene != nullptr && gene->bits)
    throw Error("a gene with bits= is on the way to the loss, and has no gradient; LEARN can search for one");
  std::visit([](auto& own) { own.stepping.estimates_error = false; }, equations);
  Pass(*this, backward, equations, operands).pull_back(steps);
}

}  // namespace cnum::gradients
