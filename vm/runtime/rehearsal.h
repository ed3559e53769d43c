// Runs rounds of a `repeat` ahead of time in an interpreter of its own, where numbers are computed but work on images
// is only recorded. For as long as each round asks for the same Maps, one network can take the place of all of them.
// Whatever else happens ends the rehearsal, an error included, and the real loop then meets it in its own time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "vm/runtime/interpreter.h"
#include "vm/runtime/recorder.h"
#include "vm/runtime/round_network.h"

namespace cnum {

class Rehearsal final : private Observer {
 public:
  static constexpr double kFewestRounds = 8;  // Fewer do not repay the planning of a network.

  // The innermost frame of `real` is about to begin a round, by the `next_repeat` at that address.
  Rehearsal(Interpreter& real, std::size_t address);

  // Takes many rounds of the real loop, or none; and tells which. Registers change only at the end, and all at once.
  bool fuse();

  // Called from within the rehearsal, and throws to end it.
  void on_repeat(const Frame& frame, std::size_t address);

 private:
  bool wants_images() const override { return false; }
  void on_statement(std::string_view name, std::string_view file, int line) override;
  std::int64_t on_moment(const Moment& /*moment*/) override { return kAtTheEnd; }
  void on_remark(std::string_view /*text*/) override {}
  void on_show(std::string_view /*title*/, const std::function<ArrayPtr()>& /*image*/) override {}

  void copy_frames();
  void end_round();
  void note_variables(const Round& round);
  void begin_round();
  bool repeats_itself() const;
  void commit(const Arrays& results);

  Interpreter& real_;
  std::size_t address_;
  const Code& code_;
  std::vector<Value*> originals_;  // Each register that the loop can reach, once.
  Arrays starts_;                  // Their images.
  Recorder recorder_;
  std::optional<Report> report_;
  Environment environment_;
  Interpreter interpreter_;
  std::vector<Value*> copies_;  // As `originals_`.
  Frame* frame_ = nullptr;

  double first_round_;
  std::int64_t most_rounds_ = 0;
  std::int64_t rounds_ = 0;                 // Those so far, which were all alike.
  Round round_;                             // The first of them,
  std::vector<Round::Variable> variables_;  // the numbers in which others differ,
  std::vector<std::vector<double>> table_;  // the value of each of those in each round,
  Round last_round_;                        // and the last.
  std::optional<RoundNetwork> network_;
  std::vector<Value> reached_;  // What the rounds left in the registers.
  Seeds seeds_reached_;
  std::vector<int> lines_;           // Of the statements of the round under way,
  std::vector<int> first_lines_;     // and of the first.
  std::vector<std::int64_t> calls_;  // Of each statement in a round, if there is a report.
};

}  // namespace cnum
