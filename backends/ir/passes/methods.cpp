#include "backends/ir/passes/methods.h"

#include <map>
#include <numeric>
#include <utility>

#include "backends/ir/passes/fields.h"

namespace cnum::ir {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// A method works on sets of fields, each with a field for every layer.
enum Set : int { kState, kTrial, kErrorSoFar, kOwnSets };

// A stage takes the rates at kState if it is the first, and else at kTrial. Then it makes its sums in order.
struct Recipe {
  struct Term {
    int set;
    double weight;
    bool times_h = true;
  };
  struct Sum {
    int set;
    std::optional<int> base;
    std::vector<Term> terms;
  };
  struct Stage {
    int rates;
    std::vector<Sum> sums;
  };

  std::vector<Stage> stages;
  // If there is one, a step's error is kErrorSoFar + h * this * the last rates.
  std::optional<double> last_error_weight;
};

using Row = std::vector<double>;

// Butcher's tableau. Row i of `trials` weighs the rates so far, to give the state at which the next are taken.
struct Tableau {
  std::vector<Row> trials;
  Row result;
  Row error;  // Less the result of a method of another order. It may need the last row of `trials` for itself.
};

Tableau tableau_of(Method method) {
  if (method == Method::euler) return {{{1}}, {1}, {-0.5, 0.5}};
  // Fehlberg's estimate, and a look at the result, or it would miss a jump late in the step.
  if (method == Method::heun) return {{{1}, {0.25, 0.25}, {0.5, 0.5}}, {0.5, 0.5}, {-1. / 3, -0.5, 2. / 3, 1. / 6}};
  if (method == Method::rk4) {
    return {{{0.5}, {0, 0.5}, {0, 0, 1}, {5. / 32, 7. / 32, 13. / 32, -1. / 32}},
            {1. / 6, 1. / 3, 1. / 3, 1. / 6},
            {2. / 3, -2, -2, -2, 16. / 3}};  // Zonneveld's.
  }
  return {{{1. / 3}, {1. / 6, 1. / 6}, {1. / 8, 0, 3. / 8}, {0.5, 0, -1.5, 2}},
          {1. / 6, 0, 0, 2. / 3, 1. / 6},
          {2. / 30, 0, -9. / 30, 8. / 30, -1. / 30}};
}

Recipe recipe_of(const Tableau& tableau, bool estimates_error) {
  const auto sum = [](int set, std::optional<int> base, std::span<const double> row) {
    Recipe::Sum made{set, base};
    for (int i = 0; i < std::ssize(row); ++i) {
      if (row[i] != 0) made.terms.push_back({kOwnSets + i, row[i]});
    }
    return made;
  };
  Recipe recipe;
  const auto count = static_cast<int>((estimates_error ? tableau.error : tableau.result).size());
  for (int i = 0; i + 1 < count; ++i) recipe.stages.push_back({kOwnSets + i, {sum(kTrial, kState, tableau.trials[i])}});
  if (estimates_error) {
    recipe.stages.back().sums.push_back(sum(kErrorSoFar, {}, std::span(tableau.error).first(count - 1)));
    recipe.last_error_weight = tableau.error.back();
  }
  recipe.stages.push_back({kOwnSets + count - 1, {sum(kState, kState, tableau.result)}});
  return recipe;
}

// The method of Sommeijer, Shampine and Verwer (1998). Its recurrence is run on each trial's distance from the state,
// so that rounding the weights cannot make a resting state drift.
Recipe chebyshev_recipe(int stages, bool estimates_error) {
  enum : int { kFirstRates = kOwnSets, kRates, kDistances };
  constexpr double kDamping = 2. / 13;
  const double w0 = 1 + kDamping / (stages * stages);
  // Chebyshev's polynomials at w0, and their first two derivatives.
  Row value{1, w0};
  Row slope{0, 1};
  Row bend{0, 0};
  for (int j = 2; j <= stages; ++j) {
    value.push_back(2 * w0 * value[j - 1] - value[j - 2]);
    slope.push_back(2 * value[j - 1] + 2 * w0 * slope[j - 1] - slope[j - 2]);
    bend.push_back(4 * slope[j - 1] + 2 * w0 * bend[j - 1] - bend[j - 2]);
  }
  const double w1 = slope.back() / bend.back();
  const auto b = [&](int j) { return bend[std::max(j, 2)] / (slope[std::max(j, 2)] * slope[std::max(j, 2)]); };
  const auto distance = [](int j) { return kDistances + j % 2; };

  Recipe recipe;
  for (int j = 1; j <= stages; ++j) {
    Recipe::Sum next{distance(j), {}, {{kFirstRates, b(1) * w1}}};
    if (j > 1) {
      const double gain = 2 * w1 * b(j) / b(j - 1);
      next.terms = {{distance(j - 1), 2 * w0 * b(j) / b(j - 1), false},
                    {kRates, gain},
                    {kFirstRates, -gain * (1 - b(j - 1) * value[j - 1])}};
    }
    if (j > 2) next.terms.push_back({distance(j - 2), -b(j) / b(j - 2), false});
    const int reached = j == stages && !estimates_error ? kState : kTrial;
    recipe.stages.push_back({j == 1 ? kFirstRates : kRates, {next, {reached, kState, {{distance(j), 1, false}}}}});
  }
  if (!estimates_error) return recipe;
  recipe.stages.back().sums.push_back({kErrorSoFar, {}, {{kFirstRates, 0.4}, {distance(stages), -0.8, false}}});
  recipe.last_error_weight = 0.4;
  recipe.stages.push_back({kRates, {{kState, kState, {{distance(stages), 1, false}}}}});
  return recipe;
}

Recipe recipe_of(const MethodForm& method) {
  if (method.kind == Method::discrete) return {{{kState}}};
  if (method.kind == Method::chebyshev) return chebyshev_recipe(method.stages, method.estimates_error);
  return recipe_of(tableau_of(method.kind), method.estimates_error);
}

// Makes the stage also add the size of the step's error to the layers after the state.
void add_error(FieldId so_far, ParameterId weight, Stage& stage, Step& step) {
  FieldBuilder builder;
  std::vector<NodeId> results = builder.splice(stage);
  for (FieldId layer = 0; layer < step.layers; ++layer) {
    const NodeId last = builder.apply(Opcode::multiply, builder.parameter(weight), results[layer]);
    const NodeId error = builder.apply(Opcode::abs, builder.apply(Opcode::add, builder.input(so_far + layer), last));
    results.push_back(builder.apply(Opcode::add, builder.input(step.layers + layer), error));
    stage.writes.push_back(step.layers + layer);
    step.setup.push_back({builder.expression({builder.parameter(step.zero)}), step.layers + layer});
  }
  static_cast<Expression&>(stage) = builder.expression(results);
  step.layers *= 2;
}

}  // namespace

void add_weights(const MethodForm& method, double h, Parameters& parameters) {
  if (method == MethodForm()) return parameters.push_back(h);  // Spares each small gene's call the recipe.
  const Recipe recipe = recipe_of(method);
  for (const Recipe::Stage& stage : recipe.stages) {
    for (const Recipe::Sum& sum : stage.sums) {
      for (const Recipe::Term& term : sum.terms) parameters.push_back(term.times_h ? h * term.weight : term.weight);
    }
  }
  if (recipe.last_error_weight) parameters.push_back(h * *recipe.last_error_weight);
}

// The shares are found by following t' = 1 through a step of 1.
std::vector<Instant> instants_of(const MethodForm& method) {
  const Recipe recipe = recipe_of(method);
  std::map<int, double> values;
  std::vector<Instant> instants;
  for (const auto& [rates, sums] : recipe.stages) {
    instants.push_back({.share = values[kTrial]});
    values[rates] = 1;
    for (const auto& [set, base, terms] : sums) {
      double sum = base ? values[*base] : 0;
      for (const Recipe::Term& term : terms) sum += term.weight * values[term.set];
      values[set] = sum;
    }
  }
  if (method.kind <= Method::rk4) instants.back().alone = 1 / tableau_of(method.kind).result.back();
  return instants;
}

void add_stages(const MethodForm& method, const Expression& rates, ParameterId weight, Step& step) {
  std::map<int, FieldId> firsts{{kState, 0}};
  const auto first_of = [&](int set) {
    const auto [known, is_new] = firsts.try_emplace(set, step.fields);
    if (is_new) step.fields += step.layers;
    return known->second;
  };
  const Recipe recipe = recipe_of(method);
  const int signals = step.varying / static_cast<int>(recipe.stages.size());
  for (const auto& [result, sums] : recipe.stages) {
    const FieldId from = first_of(step.stages.empty() ? kState : kTrial);
    Stage& stage = step.stages.emplace_back(Stage{rates, std::vector<FieldId>(step.layers)});
    std::iota(stage.writes.begin(), stage.writes.end(), first_of(result));
    const int before = (static_cast<int>(step.stages.size()) - 1) * signals;
    renumber_parameters(stage.graph, [&](ParameterId id) { return step.varies(id) ? id + before : id; });
    for (FieldId& field : stage.reads) field += field < step.layers ? from : 0;
    for (const auto& [set, base, terms] : sums) {
      for (FieldId layer = 0; layer < step.layers; ++layer) {
        Update& update = stage.updates.emplace_back(Update{first_of(set) + layer});
        if (base) update.base = first_of(*base) + layer;
        for (ParameterId own = weight; const Recipe::Term& term : terms)
          update.terms.push_back({own++, first_of(term.set) + layer});
      }
      weight += static_cast<ParameterId>(terms.size());
    }
  }
  if (recipe.last_error_weight) add_error(first_of(kErrorSoFar), weight, step.stages.back(), step);
}

}  // namespace cnum::ir
