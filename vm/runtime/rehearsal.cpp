#include "vm/runtime/rehearsal.h"

#include <algorithm>
#include <new>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/instructions/catalogue.h"

namespace cnum {
namespace {

constexpr std::size_t kMostStatements = 256;  // In a round, with those of its procs and short inner loops.

[[noreturn]] void end_rehearsal() { throw Error("the rehearsal is over"); }

// An interrupt loses the rounds of the network under way, so one takes no more than some seconds' work.
double most_rounds_for(const Arrays& images) {
  Index cells = 1;
  for (const ArrayPtr& image : images) cells = std::max(cells, image ? image->shape().cells() : 1);
  return static_cast<double>(std::clamp<Index>((Index{1} << 33) / cells, 256, 1 << 16));
}

std::vector<Value*> registers_in_reach(Frame& script, const Frame& frame) {
  std::vector<Value*> registers = script.registers;
  if (&frame == &script) return registers;
  for (Value* reg : frame.registers) {
    if (std::ranges::count(registers, reg) == 0) registers.push_back(reg);
  }
  return registers;
}

Arrays images_in(const std::vector<Value*>& registers) {
  Arrays images;
  images.reserve(registers.size());
  for (const Value* value : registers) {
    const auto* image = std::get_if<Image>(value);
    images.push_back(image != nullptr ? image->array : nullptr);
  }
  return images;
}

// Whether a rehearsal cannot tell them apart.
bool are_alike(const Value& a, const Value& b) {
  if (a.index() != b.index() || is_truth(a) != is_truth(b)) return false;
  if (std::holds_alternative<Image>(a)) return shape_of(a) == shape_of(b);
  if (const auto* matrix = std::get_if<MatrixPtr>(&a)) return *matrix == std::get<MatrixPtr>(b);
  if (const auto* number = std::get_if<Number>(&a)) {
    const auto& other = std::get<Number>(b);
    if (number->single != other.single || number->counts != other.counts) return false;
  }
  return number_in(a).has_value() == number_in(b).has_value() && is_unchanged(a, b);
}

double& round_of(Frame& frame, const Code& next_repeat) { return std::get<Number>(frame.own[next_repeat.b]).value; }

double rounds_left(const Frame& frame, const Code& next_repeat) {
  return std::get<Number>(frame.own[next_repeat.b + 1]).value - std::get<Number>(frame.own[next_repeat.b]).value;
}

int statement_before(const Routine& routine, std::size_t address) {
  while (routine.code[address].op != Op::statement) --address;
  return routine.code[address].a;
}

// A loop that did not fuse is tried again after ever more rounds.
struct Retry {
  int wait = 0;
  int next_wait = 0;
};

}  // namespace

void Interpreter::offer_rounds(Frame& frame, std::size_t address) {
  if (rehearsal_ != nullptr) return rehearsal_->on_repeat(frame, address);
  const Code& code = frame.routine.code[address];
  if (rounds_left(frame, code) < Rehearsal::kFewestRounds) return;
  has_stored_image_ = false;
  if (!backend().joins_maps() || frames_.size() + kMostStatements > kMaxCallDepth) return;

  constexpr int kLongestWait = 1 << 12;
  Retry& retry = kept<std::map<const Code*, Retry>>()[&code];
  if (retry.wait > 0) {
    --retry.wait;
  } else if (Rehearsal(*this, address).fuse()) {
    retry = {};
  } else {
    retry = {retry.next_wait, std::min(2 * retry.next_wait + 1, kLongestWait)};
  }
}

void Interpreter::check_rehearsable(const Site& site) {
  static const std::vector<Instruction> cell_wise = classic_instructions();
  if (std::ranges::count(cell_wise, site.instruction->run, &Instruction::run) == 0) end_rehearsal();
}

Rehearsal::Rehearsal(Interpreter& real, std::size_t address)
    : real_(real),
      address_(address),
      code_(real.frames_.back().routine.code[address]),
      originals_(registers_in_reach(real.frames_.front(), real.frames_.back())),
      starts_(images_in(originals_)),
      recorder_(real.backend(), starts_),
      environment_{.backend = recorder_,
                   .out = real.out(),
                   .settings = real.settings(),
                   .arguments = real.environment_.arguments,
                   .observer = this},
      interpreter_(real.program_, environment_),
      first_round_(round_of(real.frames_.back(), code_)) {
  if (real.environment_.report != nullptr) environment_.report = &report_.emplace(real.program_, recorder_);
  most_rounds_ = static_cast<std::int64_t>(std::min(rounds_left(real.frames_.back(), code_), most_rounds_for(starts_)));
  interpreter_.rehearsal_ = this;
  interpreter_.seeds_ = real.seeds_;
  interpreter_.tracer_.share_arrays_of(real.tracer_);
  copy_frames();
}

void Rehearsal::copy_frames() {
  const Frame& original = real_.frames_.back();
  frame_ = &interpreter_.frames_.emplace_back(real_.frames_.front().routine);
  copies_ = frame_->registers;
  if (&original != &real_.frames_.front()) frame_ = &interpreter_.frames_.emplace_back(original.routine);
  for (std::size_t reg = 0; reg < original.registers.size() && interpreter_.frames_.size() > 1; ++reg) {
    const auto place = std::ranges::find(originals_, original.registers[reg]) - originals_.begin();
    if (place == std::ssize(copies_)) copies_.push_back(&frame_->own[reg]);
    frame_->registers[reg] = copies_[place];
  }
  for (std::size_t reg = 0; reg < copies_.size(); ++reg) *copies_[reg] = *originals_[reg];
  frame_->masks = original.masks;
  frame_->imposed = original.imposed;
  frame_->next = address_;
}

bool Rehearsal::fuse() {
  Report* const report = real_.environment_.report;
  if (report != nullptr) report->resume_statement(statement_before(frame_->routine, address_));
  // An Error of whoever watches the run must not be taken for one of the rehearsal's own.
  bool is_interrupting = false;
  const InterruptCheck watch([&] {
    is_interrupting = true;
    watch.pass_on();
    is_interrupting = false;
  });
  try {
    begin_round();
    interpreter_.run_frame();
  } catch (const Error&) {
    if (is_interrupting) throw;
  }
  if (static_cast<double>(rounds_) < kFewestRounds || !network_ || !interpreter_.has_ever_stored_image_) return false;

  RoundNetwork::Outcome outcome;
  try {
    outcome = network_->run(real_.backend(), last_round_, starts_, rounds_, table_);
  } catch (const Error&) {
    if (is_interrupting) throw;
    return false;  // Memory has run out, and the plain loop may need less.
  } catch (const std::bad_alloc&) {
    return false;
  }
  commit(outcome.results);
  real_.count_steps(rounds_, outcome.path);
  for (std::size_t statement = 0; report != nullptr && statement < calls_.size(); ++statement) {
    report->count_calls(statement, calls_[statement] * rounds_);
  }
  return true;
}

void Rehearsal::on_repeat(const Frame& frame, std::size_t address) {
  if (&frame != frame_ || address != address_) {
    // A long inner loop is better off as a network of its own.
    if (rounds_left(frame, frame.routine.code[address]) >= kFewestRounds) end_rehearsal();
    return;
  }
  // A round with no statement goes unseen.
  if (round_of(*frame_, code_) != first_round_ + static_cast<double>(rounds_ + 1)) end_rehearsal();
  end_round();
  begin_round();
}

void Rehearsal::on_statement(std::string_view name, std::string_view /*file*/, int line) {
  const bool has_left = frame_->next < address_ || frame_->next > static_cast<std::size_t>(code_.a);
  if (has_left || name == "frames" || lines_.size() == kMostStatements) end_rehearsal();
  lines_.push_back(line);
  interpreter_.has_stored_image_ = true;  // So that every `repeat` calls on_repeat().
}

void Rehearsal::begin_round() {
  lines_.clear();
  for (std::size_t reg = 0; reg < copies_.size(); ++reg) {
    auto* image = std::get_if<Image>(copies_[reg]);
    if (image == nullptr || Recorder::source_of(image->array).reg == reg) continue;
    image->array = recorder_.start_of(reg, *image->array);
  }
}

void Rehearsal::end_round() {
  Round round = recorder_.end_round(images_in(copies_));
  if (rounds_ == 0) {
    round_ = round;
    first_lines_ = lines_;
    for (std::size_t statement = 0; report_ && statement < real_.program_.statements.size(); ++statement) {
      calls_.push_back(report_->cost_of(statement).calls);
    }
    network_ = RoundNetwork::of(round_, {}, starts_, real_.settings().precision);
    if (!network_) end_rehearsal();
  } else {
    if (lines_ != first_lines_) end_rehearsal();
    note_variables(round);
  }
  last_round_ = std::move(round);
  rounds_ = rounds_ > 0 && variables_.empty() && repeats_itself() ? most_rounds_ : rounds_ + 1;
  seeds_reached_ = interpreter_.seeds_;
  reached_.clear();
  for (const Value* value : copies_) reached_.push_back(*value);
  if (rounds_ == most_rounds_) end_rehearsal();
}

// If the round cannot join the network, that stays as it was.
void Rehearsal::note_variables(const Round& round) {
  constexpr std::size_t kMostVariables = 64;
  const std::optional<std::vector<Round::Variable>> changes = round_.changes_in(round);
  if (!changes) end_rehearsal();
  std::vector<Round::Variable> all = variables_;
  std::ranges::copy_if(*changes, std::back_inserter(all),
                       [&](const auto& own) { return std::ranges::count(variables_, own) == 0; });
  if (all.size() > variables_.size()) {
    std::optional<RoundNetwork> network = RoundNetwork::of(round_, all, starts_, real_.settings().precision);
    if (!network || all.size() > kMostVariables) end_rehearsal();
    network_ = std::move(network);
    while (table_.size() < all.size()) table_.emplace_back(rounds_, round_.number(all[table_.size()]));
    variables_ = std::move(all);
  }
  for (std::size_t i = 0; i < table_.size(); ++i) table_[i].push_back(round.number(variables_[i]));
}

// Whether all later rounds are bound to be like the last one.
bool Rehearsal::repeats_itself() const {
  if (frame_->routine.code[address_ + 1].op != Op::drop) return false;  // The counter has a name.
  if (interpreter_.seeds_ != seeds_reached_) return false;
  for (std::size_t reg = 0; reg < copies_.size(); ++reg) {
    if (copies_[reg] != &frame_->own[code_.b] && !are_alike(*copies_[reg], reached_[reg])) return false;
  }
  return true;
}

void Rehearsal::commit(const Arrays& results) {
  for (std::size_t reg = 0; reg < originals_.size(); ++reg) {
    *originals_[reg] = reached_[reg];
    if (auto* image = std::get_if<Image>(originals_[reg])) image->array = starts_[reg];
  }
  for (std::size_t i = 0; i < results.size(); ++i) std::get<Image>(*originals_[round_.changed[i]]).array = results[i];
  real_.seeds_ = seeds_reached_;
  round_of(real_.frames_.back(), code_) = first_round_ + static_cast<double>(rounds_);
}

}  // namespace cnum
