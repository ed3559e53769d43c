#include "backends/cpu/bits/bit_run.h"

#include <atomic>

#include "backends/base/interrupts.h"
#include "backends/cpu/bits/schedule.h"
#include "backends/cpu/host_array.h"
#include "backends/ir/bits/reach.h"

namespace cnum::cpu::bits {
namespace {

using ir::bits::kMostStates;
using ir::bits::NumberSet;
using ir::bits::Stored;

// Cells in one task of surveying, packing or unpacking.
constexpr Index kTaskCells = Index{1} << 16;

// A rule, ready for one shape.
struct Compiled {
  Rule rule;
  Layout layout;
  std::vector<Schedule> schedules;  // One for each pass.
  double cycles_per_row = 0;        // An estimate, for one step.
};

// Null if floats would be faster.
std::shared_ptr<const Compiled> compile(const ir::Step& step, Rule rule, const BitKernels& kernels) {
  constexpr double kCyclesPerGate = 2;  // These three are for a line, which is also 16 floats.
  constexpr double kCyclesPerOperation = 0.6;
  constexpr double kCyclesToMoveFloats = 3;
  const auto [halo_rows, halo_cols] = halo_of(rule);
  Compiled made{std::move(rule), {step.shape, step.boundary.kind, halo_rows, halo_cols}};
  for (const Pass& pass : made.rule.passes) {
    const double gates = made.schedules.emplace_back(made.rule, pass, made.layout, kernels).gates_per_word();
    made.cycles_per_row += kCyclesPerGate * gates * static_cast<double>(made.layout.pitch()) / kLineWords +
                           static_cast<double>(made.layout.moves_per_row() * std::ssize(pass));
  }
  const Index operations = ir::bits::float_operations(step);
  const double floats = (kCyclesPerOperation * static_cast<double>(operations) + kCyclesToMoveFloats * step.layers) *
                        static_cast<double>(step.shape.width * cell_bytes(step.precision)) /
                        (kLineWords * sizeof(Word));
  return made.cycles_per_row < floats ? std::make_shared<Compiled>(std::move(made)) : nullptr;
}

// The numbers in an array; nothing if there are too many, or a NaN.
template <class Cell>
std::optional<NumberSet> numbers_in(const HostArray& array, const Packing<Cell>& packing, Workers& workers) {
  constexpr Index kPiece = 2048;
  const Index cells = array.shape().cells();
  const int threads = workers.count_for(static_cast<double>(cells));
  std::vector<NumberSet> sets(threads);
  std::atomic<bool> fits = true;
  workers.for_each(divide_up(cells, kTaskCells), threads, [&](Index task, int worker) {
    NumberSet& set = sets[worker];
    for (Index at = task * kTaskCells; fits && at < std::min(cells, (task + 1) * kTaskCells); at += kPiece) {
      const std::span piece(array.channel<Cell>(0) + at, std::min(kPiece, cells - at));
      Index known = 0;
      for (const double number : set.numbers()) {
        known += packing.count(piece.data(), std::ssize(piece), static_cast<Cell>(number));
      }
      if (known == std::ssize(piece)) continue;
      for (const Cell cell : piece) {
        if (!std::isnan(cell) && (!set.insert(cell) || set.numbers().size() <= kMostStates)) continue;
        fits = false;
        return;
      }
    }
  });
  for (int worker = 1; worker < threads; ++worker) sets[0].insert(sets[worker]);
  return fits ? std::optional(sets[0]) : std::nullopt;
}

// What the runs of one Step share.
struct BitPlan {
  Workers& workers;
  const BitKernels& kernels;
  StepPtr step;
  Plan ordinary;

  // The last translation, and what it was made for.
  ir::bits::Premises premises;
  std::shared_ptr<const Compiled> compiled;
};

std::unique_ptr<Run> start(const std::shared_ptr<BitPlan>& plan, Arrays fields, ir::Parameters parameters);

template <class Cell>
class BitRun final : public Run {
 public:
  BitRun(std::shared_ptr<BitPlan> plan, Arrays fields, ir::Parameters parameters)
      : plan_(std::move(plan)),
        compiled_(plan_->compiled),
        fields_(std::move(fields)),
        parameters_(std::move(parameters)),
        memory_(shape_.channels * rule_.planes() * layout_.plane_words() * sizeof(Word), shape_) {
    for (Index plane = 0; plane < shape_.channels * rule_.planes(); ++plane) {
      planes_.push_back(memory_.cells<Word>() + plane * layout_.plane_words() + layout_.origin());
    }
    for (std::size_t input = 0; input < rule_.inputs.size(); ++input) {
      pack(HostArray::of(fields_[step_.stages[0].reads[input]]), rule_.inputs[input]);
    }
    forget_layers();
  }

  void advance(std::int64_t steps) override {
    if (successor_) return successor_->advance(steps);
    if (steps > 0) forget_layers();
    constexpr double kOperationsPerCycle = 32;  // Generous, as threads stay awake from pass to pass.
    const double cycles = compiled_->cycles_per_row * static_cast<double>(shape_.height * shape_.channels);
    const int threads = plan_->workers.count_for(kOperationsPerCycle * cycles / std::ssize(rule_.passes));
    Index scratch_words = 0;
    for (const Schedule& schedule : compiled_->schedules) {
      scratch_words = std::max(scratch_words, schedule.scratch_words());
    }
    while (std::ssize(scratch_) < threads) scratch_.emplace_back(scratch_words * sizeof(Word), shape_);
    for (std::int64_t step = 0; step < steps; ++step) {
      check_interrupt();
      for (std::size_t pass = 0; pass < rule_.passes.size(); ++pass) {
        take_pass(rule_.passes[pass], compiled_->schedules[pass], threads);
      }
      for (Index channel = 0; channel < shape_.channels; ++channel) {
        Word** planes = planes_of(channel);
        std::swap_ranges(planes, planes + rule_.state_planes, planes + rule_.planes() - rule_.state_planes);
      }
    }
  }

  double measure(int index, double enough, const Rect& cells) override {
    if (successor_) return successor_->measure(index, enough, cells);
    unpack_layers();
    return plan_->ordinary(fields_, parameters_)->measure(index, enough, cells);
  }

  Probe probe(Index row, Index col) override {
    if (successor_) return successor_->probe(row, col);
    unpack_layers();
    const double state = read_cells(*fields_[0], {.row = row, .col = col}).front();
    return {state, state};
  }

  Result show(bool with_output) override {
    if (successor_) return successor_->show(with_output);
    unpack_layers();
    return {nullptr, {fields_.begin(), fields_.begin() + step_.layers}};
  }

  // The new layers may hold other numbers, so they get a run of their own.
  void set_state(Arrays layers) override {
    forget_layers();
    Arrays fields = fields_;
    std::ranges::move(layers, fields.begin());
    successor_ = start(plan_, std::move(fields), parameters_);
  }

  std::string_view path() const override { return successor_ ? successor_->path() : "bits"; }

 private:
  Word** planes_of(Index channel) { return planes_.data() + channel * rule_.planes(); }
  void forget_layers() { std::fill_n(fields_.begin(), step_.layers, nullptr); }

  // Calls work(channel, top, bottom, worker) for bands of that many rows.
  template <class Work>
  void for_bands(Index rows, int threads, Work work) {
    const Index bands = divide_up(shape_.height, rows);
    plan_->workers.for_each(bands * shape_.channels, threads, [&](Index task, int worker) {
      const Index top = task % bands * rows;
      work(task / bands, top, std::min(top + rows, shape_.height), worker);
    });
  }

  // Calls work(channel, row, room for one row of words).
  template <class Work>
  void for_rows(Work work) {
    const int threads = plan_->workers.count_for(2 * static_cast<double>(shape_.cells()));
    for_bands(divide_up(kTaskCells, shape_.width), threads, [&](Index channel, Index top, Index bottom, int) {
      std::vector<Word> room(layout_.words());
      for (Index row = top; row < bottom; ++row) work(channel, row, room);
    });
  }

  void fill_ends(int plane) {
    for (Index channel = 0; channel < shape_.channels; ++channel) {
      layout_.fill_ends(planes_of(channel)[plane], rule_.outside[plane]);
    }
  }

  void take_pass(const Pass& pass, const Schedule& schedule, int threads) {
    // A band is whole lines, so no two threads write to one.
    constexpr Index kBandWords = Index{1} << 18;
    const Index pitch = layout_.pitch();
    const Index rows = whole_lines(std::min(divide_up(shape_.height, threads), divide_up(kBandWords, pitch)));
    for_bands(rows, threads, [&](Index channel, Index top, Index bottom, int worker) {
      Word** planes = planes_of(channel);
      const Index end = whole_lines(bottom * pitch);
      for (Index at = top * pitch; at < end;) {
        const Index length = std::min(schedule.block_words(), end - at);
        schedule.run(planes, scratch_[worker].template cells<Word>(), at, length);
        at += length;
        const Index done = std::min(at / pitch, bottom);
        for (const auto& [plane, wire] : pass) layout_.fill_sides(planes[plane], top, done, rule_.outside[plane]);
        top = done;
      }
    });
    for (const auto& [plane, wire] : pass) fill_ends(plane);
  }

  void pack(const HostArray& array, const Stored& place) {
    const std::vector<double>& numbers = place.set.numbers();
    const int bits = place.set.bits();
    for_rows([&](Index channel, Index row, std::vector<Word>& matches) {
      Word** planes = planes_of(channel) + place.first_plane;
      const Cell* cells = array.channel<Cell>(channel) + row * shape_.width;
      for (int bit = 0; bit < bits; ++bit) std::fill_n(planes[bit] + row * layout_.pitch(), layout_.pitch(), 0);
      for (std::size_t code = 1; code < numbers.size(); ++code) {
        packing_.match(cells, shape_.width, static_cast<Cell>(numbers[code]), matches.data(), layout_.words());
        for (int bit = 0; bit < bits; ++bit) {
          Word* words = planes[bit] + layout_.row_start(row);
          for (std::size_t i = 0; (code >> bit & 1) != 0 && i < matches.size(); ++i) words[i] |= matches[i];
        }
      }
      for (int bit = 0; bit < bits; ++bit) {
        layout_.fill_sides(planes[bit], row, row + 1, rule_.outside[place.first_plane + bit]);
      }
    });
    for (int bit = 0; bit < bits; ++bit) fill_ends(place.first_plane + bit);
  }

  ArrayPtr unpacked(const Stored& place) {
    const auto array = std::make_shared<HostArray>(shape_, step_.precision);
    const std::vector<double>& numbers = place.set.numbers();
    const int bits = place.set.bits();
    for_rows([&](Index channel, Index row, std::vector<Word>& matches) {
      Cell* cells = array->template channel<Cell>(channel) + row * shape_.width;
      std::fill_n(cells, shape_.width, static_cast<Cell>(numbers[0]));
      for (std::size_t code = 1; code < numbers.size(); ++code) {
        std::ranges::fill(matches, ~Word{0});
        for (int bit = 0; bit < bits; ++bit) {
          const Word* words = planes_of(channel)[place.first_plane + bit] + layout_.row_start(row);
          const Word flip = (code >> bit & 1) != 0 ? 0 : ~Word{0};
          for (std::size_t i = 0; i < matches.size(); ++i) matches[i] &= words[i] ^ flip;
        }
        packing_.paint(cells, shape_.width, static_cast<Cell>(numbers[code]), matches.data(), layout_.words());
      }
    });
    return array;
  }

  void unpack_layers() {
    for (int layer = 0; layer < step_.layers; ++layer) {
      if (!fields_[layer]) fields_[layer] = unpacked(rule_.inputs[layer]);
    }
  }

  std::shared_ptr<BitPlan> plan_;
  std::shared_ptr<const Compiled> compiled_;
  const ir::Step& step_ = *plan_->step;
  const Shape& shape_ = step_.shape;
  const Rule& rule_ = compiled_->rule;
  const Layout& layout_ = compiled_->layout;
  const Packing<Cell>& packing_ = std::get<Packing<Cell>>(plan_->kernels.packings);
  Arrays fields_;  // A layer is null until it is unpacked.
  ir::Parameters parameters_;
  Buffer memory_;
  std::vector<Word*> planes_;    // Channel after channel.
  std::vector<Buffer> scratch_;  // One a thread.
  std::unique_ptr<Run> successor_;
};

// Sets plan.compiled for a run, and tells whether there is one.
template <class Cell>
bool prepare(BitPlan& plan, const Arrays& fields, const ir::Parameters& parameters) {
  std::vector<NumberSet> sets;
  for (const ir::FieldId field : plan.step->stages[0].reads) {
    if (!fields[field] || fields[field]->precision() != plan.step->precision) return false;
    std::optional<NumberSet> set =
        numbers_in(HostArray::of(fields[field]), std::get<Packing<Cell>>(plan.kernels.packings), plan.workers);
    if (!set) return false;
    sets.push_back(std::move(*set));
  }
  ir::bits::Premises premises{std::move(sets), parameters};
  if (premises != plan.premises) {
    std::optional<Rule> rule = rule_of(*plan.step, premises);
    plan.compiled = rule ? compile(*plan.step, std::move(*rule), plan.kernels) : nullptr;
    plan.premises = std::move(premises);
  }
  return plan.compiled != nullptr;
}

std::unique_ptr<Run> start(const std::shared_ptr<BitPlan>& plan, Arrays fields, ir::Parameters parameters) {
  return with_cell_type(plan->step->precision, [&]<class Cell>(Cell) -> std::unique_ptr<Run> {
    if (!prepare<Cell>(*plan, fields, parameters)) return plan->ordinary(std::move(fields), std::move(parameters));
    return std::make_unique<BitRun<Cell>>(plan, std::move(fields), std::move(parameters));
  });
}

}  // namespace

Plan plan_with_bits(Workers& workers, const BitKernels& kernels, StepPtr step, Plan ordinary) {
  if (!ir::bits::is_plain_loop(*step)) return ordinary;
  return
      [plan = std::make_shared<BitPlan>(BitPlan{workers, kernels, std::move(step), std::move(ordinary)})](
          Arrays fields, ir::Parameters parameters) { return start(plan, std::move(fields), std::move(parameters)); };
}

}  // namespace cnum::cpu::bits
