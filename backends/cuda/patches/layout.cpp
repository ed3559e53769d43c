#include "backends/cuda/patches/layout.h"

#include <algorithm>
#include <cmath>

namespace cnum::cuda {
namespace {

// For one processor of an H100, from its data sheet; they only rank plans.
constexpr double kCyclesASecond = 1.7e9;
constexpr double kCyclesALaunch = 5000;
constexpr double kCyclesAMeeting = 3000;  // Of all blocks.
constexpr double kCyclesALoad = 1000;
constexpr double kCyclesABarrier = 50;
constexpr double kBytesACycle = 13;
constexpr double kCachedBytesACycle = 32;
constexpr double kCacheBytes = 20e6;
constexpr double kWarpsACycle = 4;
constexpr int kRegistersAProcessor = 65536;
constexpr int kMostRegisters = 255;
constexpr int kMostThreadsAProcessor = 1024;  // Of compute capability 7.5.
constexpr int kMostBlocksAProcessor = 16;

// A millisecond: Ctrl-C is soon heard, and a display's driver does not end the kernel.
constexpr double kMostCyclesALaunch = kCyclesASecond / 1000;
// A thread's loop stays in the instruction cache, and compiles in seconds.
constexpr double kMostInstructions = 6000;

double instructions_for(minivm::Opcode opcode) {
  using enum minivm::Opcode;
  if (opcode == power || opcode == modulo) return 150;
  if (opcode == log || opcode == tanh || opcode == sigmoid || opcode == sin || opcode == cos) return 30;
  if (opcode == atan2 || opcode == hypot || opcode == normal) return 40;
  if (opcode == divide || opcode == uniform || opcode == sqrt || opcode == exp || opcode == round) return 10;
  return opcode == add || opcode == subtract || opcode == multiply ? 1 : 2;
}

double instructions_a_cell(const PatchProgram& program) {
  double count = 0;
  for (const PhasedStage& stage : program.stages) {
    for (const Phase& phase : stage.phases) {
      for (const minivm::NodeId id : phase.computed) {
        const minivm::Opcode opcode = stage.graph.nodes[id].opcode;
        const bool joins_stencil = stage.contractions[id].kind == Contraction::Kind::stencil_plus;
        if (is_cell_function(opcode) && !joins_stencil) count += instructions_for(opcode);
      }
    }
    for (const minivm::Node& node : stage.graph.nodes) {
      if (node.opcode == minivm::Opcode::stencil) count += static_cast<double>(stage.graph.stencils[node.index].size());
    }
  }
  return count;
}

int words_a_cell(const PatchProgram& program) { return program.step->precision == Precision::f32 ? 1 : 2; }

int registers_of(const PatchProgram& program, const Layout& layout) {
  constexpr int kBesideCells = 16;
  const int cells = layout.rows * layout.cols;
  int most = 0;
  for (const PhasedStage* stage : program.parts()) {
    int held = cells * static_cast<int>(stage->waiting_fields + std::ranges::count(stage->is_kept, true));
    for (const Phase& phase : stage->phases) {
      for (const auto& [node, read] : phase.offered) {
        const auto [up, down, left, right] = read.reach;
        held += (up + down) * layout.cols + (left + right) * (read.has_corners ? 1 + up + down : 1 + down);
      }
    }
    most = std::max(most, held);
  }
  return kBesideCells + words_a_cell(program) * (most + cells * static_cast<int>(program.loaded.size()));
}

// What a thread does in a step.
struct Work {
  double instructions = 8;
  int barriers = 0;
};

Work work_of(const PatchProgram& program, const Layout& layout) {
  constexpr double kSlotsAnExchange = 2;  // For a shuffle or an access to shared memory.
  Work work;
  work.instructions += instructions_a_cell(program) * layout.rows * layout.cols;
  for (const PhasedStage& stage : program.stages) {
    for (const Phase& phase : stage.phases) {
      bool waits = false;
      for (const auto& [node, read] : phase.offered) {
        const auto [up, down, left, right] = read.reach;
        const int shuffles = (left + right) * (layout.rows + (read.has_corners ? up + down : 0));
        work.instructions += kSlotsAnExchange * (shuffles + (up + down) * (1 + layout.cols));
        waits = waits || up + down > 0;
      }
      work.barriers += waits ? 1 : 0;
    }
  }
  work.instructions *= words_a_cell(program);
  return work;
}

// A tile has `side` cells, and loses `lost` of them in a round. If the image fits, with what one stage reads around it,
// the boundary makes all that is outside and nothing is lost.
std::optional<Axis> axis_of(Index size, int side, int alignment, std::pair<int, int> margin, std::pair<int, int> lost,
                            bool is_periodic) {
  const auto aligned = [&](int cells) { return static_cast<int>(divide_up(cells, alignment)) * alignment; };
  const auto whole = static_cast<int>(size);
  if (aligned(margin.first) + size + margin.second <= side) return Axis{whole, whole, aligned(margin.first), 1};
  const int core = side - aligned(lost.first) - aligned(lost.second);
  if (core <= 0) return std::nullopt;
  return Axis{whole, core, aligned(lost.first), static_cast<int>(divide_up(size, core)), is_periodic ? 1 : 0};
}

std::optional<Schedule> tiled(const PatchProgram& program, const Layout& layout, int steps, bool measures) {
  const Shape& shape = program.step->shape;
  const auto [up, down, left, right] = program.reach;
  const Margin lost =
      Margin{steps * up, steps * down, steps * left, steps * right} + (measures ? program.speed->reach : Margin{});
  const Margin& margin = program.widest_stage;
  const bool wraps = program.step->boundary.kind == Boundary::Kind::periodic;
  const auto rows =
      axis_of(shape.height, layout.warps * layout.rows, 1, {margin.up, margin.down}, {lost.up, lost.down}, wraps);
  const auto cols = axis_of(shape.width, kWarp * layout.cols, layout.cols, {margin.left, margin.right},
                            {lost.left, lost.right}, wraps);
  if (!rows || !cols) return std::nullopt;
  const Index tiles = shape.channels * rows->tiles * cols->tiles;
  return tiles <= kMaxBlocks ? std::optional(Schedule{*rows, *cols, tiles, steps}) : std::nullopt;
}

std::optional<Layout> quickest_layout(const PatchProgram& program, const Device::Description& device, double caution) {
  constexpr std::int64_t kUsualSteps = 240;
  constexpr int kRegisterUnit = 8;
  std::optional<Layout> best;
  double least_cycles = HUGE_VAL;
  const double instructions = instructions_a_cell(program);
  for (const int rows : {1, 2, 4, 6, 8}) {
    for (const int cols : {1, 2, 4}) {
      const auto estimate = static_cast<Index>(caution * std::max(48, registers_of(program, {rows, cols})));
      if (estimate > kMostRegisters || (rows * cols > 1 && instructions * rows * cols > kMostInstructions)) continue;
      const auto registers = static_cast<int>(divide_up(estimate, kRegisterUnit)) * kRegisterUnit;
      for (const int warps : {1, 2, 4, 8, 12, 16}) {
        Layout layout{rows, cols, warps};
        const int room = std::min(kRegistersAProcessor / registers, kMostThreadsAProcessor) / layout.threads();
        layout.blocks = std::min(
            {room, kMostBlocksAProcessor, static_cast<int>(device.shared_bytes / shared_bytes_of(program, layout))});
        if (layout.blocks == 0) continue;
        const std::optional<Schedule> schedule = schedule_of(
            program, layout, device.processors, Index{layout.blocks} * device.processors, kUsualSteps, false);
        if (!schedule || schedule->cycles >= least_cycles) continue;
        least_cycles = schedule->cycles;
        // Registers need not be saved for blocks that there will never be.
        layout.blocks = static_cast<int>(std::min<Index>(layout.blocks, divide_up(schedule->tiles, device.processors)));
        best = layout;
      }
    }
  }
  return best;
}

}  // namespace

bool has_edges(const PatchProgram& program, const Layout& layout) {
  const std::optional<Schedule> schedule = tiled(program, layout, 0, false);
  return !schedule || schedule->rows.wraps == 0 || schedule->cols.wraps == 0;
}

bool mirrors(const PatchProgram& program, const Layout& layout) {
  return program.step->boundary.kind != Boundary::Kind::fixed && has_edges(program, layout);
}

int rim_rows_of(const PatchProgram& program, const Layout& layout) {
  int most = 1;
  for (const PhasedStage* stage : program.parts()) {
    for (const Phase& phase : stage->phases) {
      int rows = 0;
      for (const auto& [node, read] : phase.offered) rows += layout.rim_rows(read);
      most = std::max(most, rows);
    }
  }
  return most;
}

std::size_t shared_bytes_of(const PatchProgram& program, const Layout& layout) {
  constexpr std::size_t kMostPadding = 32;
  const int height = layout.warps * layout.rows;
  const std::size_t width = std::size_t{kWarp} * layout.cols;
  const int rows = 2 * rim_rows_of(program, layout) + (mirrors(program, layout) ? height : 1);
  return rows * width * cell_bytes(program.step->precision) + 2 * (height + width) * sizeof(int) + kMostPadding;
}

std::vector<Layout> layouts_for(const PatchProgram& program, const Device::Description& device) {
  std::vector<Layout> layouts;
  for (const double caution : {1.0, 1.25, 1.6, 2.0, 3.0, 5.0}) {
    const std::optional<Layout> layout = quickest_layout(program, device, caution);
    if (layout && std::ranges::count(layouts, *layout) == 0) layouts.push_back(*layout);
  }
  return layouts;
}

std::optional<Schedule> schedule_of(const PatchProgram& program, const Layout& layout, int processors,
                                    Index resident_blocks, std::int64_t steps, bool measures) {
  const ir::Step& step = *program.step;
  const Work work = work_of(program, layout);
  const auto field_bytes = static_cast<double>(cell_bytes(step.precision) * (program.loaded.size() + step.layers));
  const bool is_cached = field_bytes * static_cast<double>(step.shape.cells()) < kCacheBytes;
  const double tile_bytes = field_bytes * layout.threads() * layout.rows * layout.cols;

  std::optional<Schedule> best;
  // A step reaches at least one cell if it reaches at all, so beyond a tile's size only doubling is worth trying.
  for (std::int64_t tried = 1;; tried += tried < 32 ? 1 : tried) {
    const std::int64_t rounds = divide_up(steps, tried);
    std::optional<Schedule> schedule = tiled(program, layout, static_cast<int>(divide_up(steps, rounds)), measures);
    if (!schedule) break;
    const Index a_processor = divide_up(schedule->tiles, processors);
    const auto at_once = static_cast<double>(std::min<Index>(a_processor, layout.blocks));
    // A warp alone starts an instruction every other cycle at best.
    const double issuing = work.instructions * std::max(2.0, at_once * layout.warps / kWarpsACycle);
    const double computing = schedule->steps_a_round * (issuing + work.barriers * kCyclesABarrier / at_once);
    const double moving = kCyclesALoad + at_once * tile_bytes / (is_cached ? kCachedBytesACycle : kBytesACycle);
    // One block may compute while another waits for memory.
    const double a_wave = std::max(computing, moving) + std::min(computing, moving) / at_once;
    const double a_round = a_wave * static_cast<double>(a_processor) / at_once;
    if (schedule->tiles <= resident_blocks) {
      schedule->rounds_a_launch = static_cast<int>(std::max(1.0, kMostCyclesALaunch / (a_round + kCyclesAMeeting)));
    }
    const std::int64_t launches = divide_up(rounds, schedule->rounds_a_launch);
    schedule->cycles = static_cast<double>(rounds) * a_round + static_cast<double>(launches) * kCyclesALaunch +
                       static_cast<double>(rounds - launches) * kCyclesAMeeting;
    if (!best || schedule->cycles < best->cycles) best = schedule;
    if (rounds == 1 || computing > kMostCyclesALaunch) break;
  }
  return best;
}

double interpreted_seconds(const PatchProgram& program) {
  constexpr double kInstructionsASecond = 2e12;
  const auto cells = static_cast<double>(program.step->shape.cells());
  return static_cast<double>(program.stages.size()) * kCyclesALaunch / kCyclesASecond +
         cells * instructions_a_cell(program) * words_a_cell(program) / kInstructionsASecond;
}

}  // namespace cnum::cuda
