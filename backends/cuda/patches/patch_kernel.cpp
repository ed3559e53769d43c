#include "backends/cuda/patches/patch_kernel.h"

#include <algorithm>

#include "backends/cuda/patches/source.h"

namespace cnum::cuda {

PatchKernel::PatchKernel(Context& context, PatchProgram program)
    : context_(context),
      program_(std::make_shared<PatchProgram>(std::move(program))),
      seconds_a_step_(interpreted_seconds(*program_)),
      generated_(context, [program = program_, device = context.device().description()](int version) {
        const std::vector<Layout> layouts = layouts_for(*program, device);
        return version < std::ssize(layouts) ? std::optional(source_of(*program, layouts[version])) : std::nullopt;
      }) {}

bool PatchKernel::is_ready(std::int64_t steps) {
  if (kernel_ != nullptr) return true;
  kernel_ = generated_.ready(seconds_a_step_ * static_cast<double>(steps));
  if (kernel_ != nullptr) layout_ = layouts_for(*program_, context_.device().description())[generated_.version()];
  return kernel_ != nullptr;
}

PatchKernel::Result PatchKernel::advance(Arrays fields, const ir::Parameters& parameters, ir::Clock clock,
                                         std::int64_t steps, const Questions& questions) const {
  const ir::Step& step = *program_->step;
  const auto plan = [&](bool measures) {
    return schedule_of(*program_, layout_, context_.device().description().processors, kernel_->resident_blocks, steps,
                       measures);
  };
  const std::optional<Schedule> measuring = questions.speed && program_->speed ? plan(true) : std::nullopt;
  const Schedule schedule = measuring ? *measuring : plan(false).value();

  Result result;
  std::shared_ptr<Findings> findings;
  while (steps > 0) {
    const std::int64_t now = std::min(steps, std::int64_t{schedule.steps_a_round} * schedule.rounds_a_launch);
    steps -= now;
    Frame frame{schedule.rows, schedule.cols, static_cast<int>(divide_up(now, schedule.steps_a_round)),
                schedule.steps_a_round, static_cast<int>((now - 1) % schedule.steps_a_round) + 1};
    frame.surveys = steps == 0 && questions.extremes ? 1 : 0;
    if (steps == 0 && measuring) {
      frame.measures = 1;
      frame.rows.measured_from = static_cast<int>(questions.speed->top);
      frame.rows.measured_to = static_cast<int>(questions.speed->bottom);
      frame.cols.measured_from = static_cast<int>(questions.speed->left);
      frame.cols.measured_to = static_cast<int>(questions.speed->right);
    }
    Buffer varying;
    if (step.varying > 0) {
      varying = with_cell_type(step.precision, [&, table = clock.table(now + 1)]<class Cell>(Cell) {
        const std::vector<Cell> cells(table.begin(), table.end());
        return context_.memory().upload(cells.data(), cells.size() * sizeof(Cell));
      });
      frame.varying = varying.get();
      clock.advance(now);
    }
    if (frame.rounds > 1 || frame.surveys != 0 || frame.measures != 0) {
      findings = std::make_shared<Findings>(context_.memory(), step.layers);
      frame.findings = findings->words();
    }
    result.layers = launch(frame, schedule.tiles, fields, parameters);
    std::ranges::copy(result.layers, fields.begin());
  }
  if (measuring) result.speed = findings;
  for (int layer = 0; questions.extremes && layer < step.layers; ++layer) {
    result.layers[layer]->extremes = [findings, layer] { return findings->extremes(layer); };
  }
  return result;
}

std::vector<std::shared_ptr<DeviceArray>> PatchKernel::launch(const Frame& frame, Index tiles, const Arrays& fields,
                                                              const ir::Parameters& parameters) const {
  const ir::Step& step = *program_->step;
  std::vector<std::byte> arguments;
  const auto pass = [&](const auto& value) {
    std::ranges::copy(std::as_bytes(std::span(&value, 1)), std::back_inserter(arguments));
  };
  const auto pass_number = [&](double number) {
    step.precision == Precision::f32 ? pass(static_cast<float>(number)) : pass(number);
  };
  pass(frame);
  for (const ir::FieldId field : program_->loaded) {
    const Plane plane = plane_of(*fields[field]);
    pass(Source{plane.origin, plane.channel_pitch});
  }
  std::vector<std::shared_ptr<DeviceArray>> layers;
  Arrays between_rounds;
  for (int layer = 0; layer < step.layers; ++layer) {
    pass(layers.emplace_back(context_.array(step.shape, step.precision))->cells());
    if (frame.rounds > 1) between_rounds.push_back(context_.array(step.shape, step.precision));
    pass(frame.rounds > 1 ? plane_of(*between_rounds.back()).origin : nullptr);
  }
  pass_number(step.boundary.value);
  for (const ir::ParameterId parameter : program_->numbers) pass_number(parameters[parameter]);
  arguments.resize(program_->argument_bytes());
  context_.device().launch(*kernel_, tiles, arguments, frame.rounds > 1 ? Blocks::cooperative : Blocks::independent);
  return layers;
}

}  // namespace cnum::cuda
