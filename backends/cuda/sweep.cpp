#include "backends/cuda/sweep.h"

#include <utility>

#include "backends/cuda/tiling.h"

namespace cnum::cuda {
namespace {

// Blocks take tiles in turn. Their number sets the order of a sum, and so must not depend on the card.
constexpr Index kMostBlocks = 4096;
constexpr std::size_t kMostScratchBytes = std::size_t{64} << 20;

Shape with_margin(const Shape& shape, const Margin& margin) {
  return {shape.height + margin.up + margin.down, shape.width + margin.left + margin.right, shape.channels};
}

}  // namespace

Sweep::Sweep(Context& context, const Map& map, Ending ending, bool contracts)
    : context_(context),
      shape_(map.shape),
      precision_(map.precision),
      boundary_(map.boundary),
      results_(map.program.results.size()) {
  for (const Pass& pass : context.passes(map.program, ending, contracts)) {
    passes_.push_back(prepare(pass, map.program.parameters));
    for (const Access& access : passes_.back().planes) {
      if (access.kind == Access::Kind::pass) passes_[access.index].last_reader = passes_.size() - 1;
    }
  }
}

Sweep::ReadyPass Sweep::prepare(const Pass& pass, const minivm::Parameters& parameters) const {
  std::vector<Instruction> code = pass.code;
  for (Instruction& instruction : code) {
    if (instruction.kind == Instruction::Kind::constant) instruction.value = parameters[instruction.operands[0]];
  }
  std::vector<Weight> weights;
  for (const minivm::Weight& tap : pass.weights) weights.push_back({tap.down, tap.right, tap.in(parameters)});
  ReadyPass ready{pass.margin,
                  pass.planes,
                  {context_.memory(), code},
                  {context_.memory(), weights},
                  pass.slots,
                  tiling_of(shape_, pass.margin, Interpret::kThreads)};
  const std::size_t slot_bytes = cell_bytes(precision_) * Tiling::kCellsPerThread * Interpret::kThreads;
  const std::size_t block_bytes = slot_bytes * pass.slots;
  ready.launch = {std::min(ready.tiling.count, kMostBlocks), Interpret::kThreads};
  if (block_bytes <= kMaxSharedBytes) {
    ready.launch.shared_bytes = block_bytes;
  } else {
    ready.launch.blocks =
        std::clamp<Index>(static_cast<Index>(kMostScratchBytes / block_bytes), 1, ready.launch.blocks);
    ready.scratch_bytes = block_bytes * ready.launch.blocks;
  }
  return ready;
}

std::vector<std::shared_ptr<DeviceArray>> Sweep::map(const std::vector<ArrayPtr>& inputs,
                                                     const StatusRequest& status) const {
  std::vector<std::shared_ptr<DeviceArray>> results(results_);
  for (auto& result : results) result = context_.array(shape_, precision_);
  run(inputs, {results.begin(), results.end()}, {.status = status});
  return results;
}

double Sweep::reduce(const std::vector<ArrayPtr>& inputs, Reduction reduction) const {
  Index count = passes_.back().launch.blocks * Interpret::kThreads;
  Buffer values = context_.memory().allocate(count * sizeof(double));
  run(inputs, {}, {.reduction = reduction, .partials = static_cast<double*>(values.get())});
  while (count > 1) {
    const Index blocks = divide_up(count, Fold::kSpan);
    Buffer results = context_.memory().allocate(blocks * sizeof(double));
    context_.device().launch(
        {blocks, Fold::kThreads, Fold::kThreads * sizeof(double)},
        Fold{{}, reduction, static_cast<const double*>(values.get()), count, static_cast<double*>(results.get())});
    values = std::move(results);
    count = blocks;
  }
  double result = 0;
  context_.device().copy({Transfer::Way::to_host, &result, values.get(), sizeof result});
  return result;
}

void Sweep::run(const std::vector<ArrayPtr>& inputs, const std::vector<ArrayPtr>& results,
                const Interpret& last) const {
  std::vector<ArrayPtr> kept(passes_.size());
  const auto plane_for = [&](const Access& access) {
    if (access.kind != Access::Kind::pass) {
      return plane_of(*(access.kind == Access::Kind::input ? inputs : results)[access.index]);
    }
    Plane plane = plane_of(*kept[access.index]);
    const Margin& margin = passes_[access.index].margin;
    plane.origin =
        static_cast<char*>(plane.origin) + (margin.up * plane.pitch + margin.left) * cell_bytes(plane.precision);
    return plane;
  };

  for (std::size_t number = 0; number < passes_.size(); ++number) {
    const ReadyPass& pass = passes_[number];
    const bool is_last = number + 1 == passes_.size();
    if (!is_last) kept[number] = context_.array(with_margin(shape_, pass.margin), precision_);
    std::vector<Plane> planes;
    for (const Access& access : pass.planes) {
      Plane& plane = planes.emplace_back(plane_for(access));
      plane.reach = access.reach;
      plane.bounded = access.bounded;
    }
    const Uploaded<decltype(Interpret::planes)> plane_table(context_.memory(), planes);
    const Buffer scratch = pass.scratch_bytes > 0 ? context_.memory().allocate(pass.scratch_bytes) : Buffer();

    Interpret call = is_last ? last : Interpret{};
    call.image = image_of(shape_, boundary_);
    call.tiling = pass.tiling;
    call.code = pass.code.table();
    call.weights = pass.weights.table();
    call.planes = plane_table.table();
    call.slots = pass.slots;
    call.scratch = scratch.get();
    context_.device().launch(pass.launch, typed(precision_, call));

    for (const Access& access : pass.planes) {
      if (access.kind == Access::Kind::pass && passes_[access.index].last_reader == number) kept[access.index].reset();
    }
  }
}

}  // namespace cnum::cuda
