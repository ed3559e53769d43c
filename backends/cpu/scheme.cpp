#include "backends/cpu/scheme.h"

#include <algorithm>

#include "backends/ir/passes/flatten.h"

namespace cnum::cpu {
namespace {

class SchemeWriter {
 public:
  explicit SchemeWriter(const ir::Step& step)
      : step_(step), scheme_{"stages", Canvas::of(step.shape, step.boundary), step.lasting_fields()} {
    scheme_.is_exact = step.is_exact;
    for (const ir::FieldId field : scheme_.loaded) planes_[field].now = scheme_.add_plane();
  }

  Scheme write() {
    for (std::size_t index = 0; index < step_.stages.size(); ++index) add_stage(index);
    for (int layer = 0; layer < step_.layers; ++layer)
      std::swap(scheme_.partners[layer], scheme_.partners[planes_[layer].now]);
    return std::move(scheme_);
  }

 private:
  struct Planes {
    int now = kNone;
    int spare = kNone;
  };

  void add_stage(std::size_t index) {
    const ir::Stage stage = masked(step_, index);
    RoutineBuilder builder(scheme_.canvas);
    if (!step_.is_exact && !step_.fraction_bits) builder.allow_contraction();
    std::map<ir::FieldId, Value> written;
    std::map<ir::FieldId, int> readers;
    const auto value_of = [&](ir::FieldId field) {
      if (written.contains(field)) return written[field];
      ++readers[field];
      return builder.input(planes_.at(field).now);
    };
    std::vector<Value> inputs(stage.reads.size());
    std::ranges::transform(stage.reads, inputs.begin(), value_of);
    forgive_nans(step_, stage, inputs, builder);
    for (std::size_t i = 0; const Value result : builder.splice(stage.graph, inputs))
      written[stage.writes[i++]] = result;
    for (const ir::Update& update : stage.updates) {
      std::vector<RoutineBuilder::Term> terms;
      for (const auto& [weight, field] : update.terms) terms.push_back(RoutineBuilder::times(weight, value_of(field)));
      written[update.field] = update.base ? builder.sum_onto(value_of(*update.base), terms) : builder.sum(terms);
      if (update.base == update.field) --readers[update.field];  // That one read comes before the write.
    }

    std::vector<PlaneStage::Output> outputs;
    for (const auto& [field, value] : written) {
      if (!is_needed_after(step_, index, field)) continue;
      Planes& planes = planes_[field];
      if (readers[field] != 0) std::swap(planes.now, planes.spare);
      if (planes.now == kNone) planes.now = scheme_.add_plane();
      const auto reads_it = [&, own = field](const ir::Stage& other) {
        return std::ranges::count(other.reads, own) > 0;
      };
      builder.output(value);
      outputs.push_back({planes.now, std::ranges::any_of(step_.stages, reads_it)});
    }
    scheme_.add_stage(builder.finish(), std::move(outputs));
  }

  const ir::Step& step_;
  Scheme scheme_;
  std::map<ir::FieldId, Planes> planes_;
};

}  // namespace

Scheme scheme_of(const ir::Step& step) { return SchemeWriter(step).write(); }

void forgive_nans(const ir::Step& step, const ir::Expression& expression, std::span<const Value> inputs,
                  RoutineBuilder& builder) {
  // A layer that is NaN stays so as long as rates are only added to it.
  for (const ir::Stage& stage : step.stages) {
    const auto replaces = [&](const ir::Update& update) {
      return update.field < step.layers && update.base != update.field;
    };
    if (std::ranges::min(stage.writes) < step.layers || std::ranges::any_of(stage.updates, replaces)) return;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (expression.reads[i] < step.layers || step.is_scratch(expression.reads[i])) builder.forgive_nan(inputs[i]);
  }
}

}  // namespace cnum::cpu
