#include "backends/interface/backend.h"

#include "backends/interface/map_run.h"

namespace cnum {
namespace {

ArrayPtr copied_to(Backend& backend, const ArrayPtr& array) {
  if (!array) return nullptr;
  const std::shared_ptr<Array> copy = backend.allocate(array->shape(), array->precision());
  write_cells(*copy, read_cells(*array));
  return copy;
}

class HostLayer final : public Layer {
 public:
  HostLayer(Backend& backend, Convolution operation) : backend_(backend), operation_(std::move(operation)) {}

  ArrayPtr run(const ArrayPtr& input) override {
    ArrayPtr copy = input;
    return backend_.on_host({&copy}, [&](Backend& host) {
      if (!layer_) layer_ = host.prepare(operation_);
      return layer_->run(copy);
    });
  }

 private:
  Backend& backend_;
  Convolution operation_;
  std::unique_ptr<Layer> layer_;
};

ir::Parameters with_constants(const ir::Step& step, ir::Parameters parameters) {
  parameters.insert(parameters.end(), step.constants.begin(), step.constants.end());
  return parameters;
}

void draw_fields(Backend& backend, ir::Separated& call) {
  for (const auto& [field, noise] : call.drawn) call.fields[field] = backend.noise(noise);
}

}  // namespace

ArrayPtr Backend::on_host(const ArraySlots& arrays, const std::function<ArrayPtr(Backend&)>& work) {
  accountant().account.done_by = host_->name();
  for (ArrayPtr* array : arrays) *array = copied_to(*host_, *array);
  return copied_to(*this, work(*host_));
}

Plan Backend::plan(StepPtr step) {
  return [this, step = std::move(step)](Arrays fields, ir::Parameters parameters) {
    return std::make_unique<MapRun>(*this, step, std::move(fields), std::move(parameters));
  };
}

ArrayPtr Backend::noise(const Noise& operation) {
  return on_host({}, [&](Backend& host) { return host.noise(operation); });
}

std::unique_ptr<Layer> Backend::prepare(const Convolution& operation) {
  return std::make_unique<HostLayer>(*this, operation);
}

Recollection Backend::recall(const HopfieldRecall& operation) {
  HopfieldRecall copy = operation;
  Recollection result;
  const ArrayPtr state =
      on_host({&copy.net, &copy.probe}, [&](Backend& host) { return (result = host.recall(copy)).state; });
  return {state, communicator().broadcast_value(result.passes), communicator().broadcast_value(result.ending)};
}

std::unique_ptr<Run> Backend::start_planned(ir::Separated call) {
  draw_fields(*this, call);
  const auto* gene = std::get_if<ir::GeneForm>(&call.form.equations);
  const bool keeps = gene == nullptr ? is_worth_keeping(std::get<minivm::Graph>(call.form.equations))
                                     : !gene->output || is_worth_keeping(*gene->output);
  const Plan& planned = plans_.find(call.form, keeps, [&]() -> Plan {
    const auto step = std::make_shared<ir::Step>(step_of(call.form));
    if (step->constants.empty()) return plan(step);
    return [step, own = plan(step)](Arrays fields, ir::Parameters parameters) {
      return own(std::move(fields), with_constants(*step, std::move(parameters)));
    };
  });
  std::unique_ptr<Run> run = planned(std::move(call.fields), std::move(call.parameters));
  if (!call.form.signals.empty()) run->follow(call.clock);
  return run;
}

ArrayPtr converted(Backend& backend, const ArrayPtr& array, Precision precision) {
  if (!array || array->precision() == precision) return array;
  return backend.map({array->shape(), precision, minivm::unary(minivm::Opcode::input), {array}});
}

double largest(Backend& backend, const ArrayPtr& array) {
  return backend.reduce({array->shape(), array->precision(), minivm::unary(minivm::Opcode::abs), {array}},
                        Reduction::max);
}

ArrayPtr feed_forward_of(Backend& backend, Gene gene) {
  gene.bits.reset();
  gene.feedback.clear();
  ir::Separated call = ir::separate(gene);
  draw_fields(backend, call);
  const ir::Step step = step_of(call.form);
  const auto drive = std::ranges::find(step.setup, ir::GeneForm::kDrive, &ir::Setup::field);
  return backend.map(map_of(step, *drive, call.fields, with_constants(step, call.parameters)));
}

}  // namespace cnum
