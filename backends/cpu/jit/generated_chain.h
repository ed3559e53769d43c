#pragma once

#include <optional>

#include "backends/cpu/jit/lowering.h"
#include "backends/cpu/jit/machine_code.h"

namespace cnum::cpu::jit {

// A chain as machine code. It is used as a Chain is.
template <class Cell>
class GeneratedChain {
 public:
  // Null if that is more than code should be generated for.
  static std::unique_ptr<GeneratedChain> make(const Routine& routine, std::int32_t chain, Index vector_bytes);
  explicit GeneratedChain(ChainSource source) : source_(std::move(source)) {}

  std::span<const Value> instructions() const { return source_.instructions; }
  Parameters parameters() const { return parameters_; }
  void set_parameters(Parameters parameters);
  void aim(std::span<const View<Cell>> values) {
    values_ = values;
    is_aimed_ = false;
  }
  // False if there is no code for it, and nothing was done.
  bool run(const Rect& area, const Cell* upcoming);

 private:
  // Each is made when it is first needed.
  struct Loop {
    std::optional<VectorCode> code;
    std::vector<std::pair<std::vector<std::int64_t>, std::shared_ptr<const MachineCode>>> by_pitches;
    MachineCode::Entry entry = nullptr;  // For the present aim.
  };

  void fill_numbers();
  bool prepare(Loop& loop, int most_rows);
  void run_rows(const Loop& loop, const Rect& area, const Cell* upcoming);

  ChainSource source_;
  std::vector<ParameterId> exponents_;
  Loop tall_;
  Loop single_row_;
  std::vector<double> parameters_;
  std::vector<Cell> numbers_;
  std::span<const View<Cell>> values_;
  bool is_aimed_ = false;
  std::vector<std::int64_t> pitches_;
  std::vector<std::byte*> ends_;
};

}  // namespace cnum::cpu::jit
