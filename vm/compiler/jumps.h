#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "vm/compiler/emitter.h"

namespace cnum::compiler {

// The blocks that are open in one routine and one file, and the jumps that wait for their targets' addresses.
class Jumps {
 public:
  enum class Role : std::uint8_t { plain, loop, where, shared_frame, fit };

  explicit Jumps(const Scope& scope) : scope_(scope) {}

  std::size_t depth() const { return open_.size(); }

  void open(const syntax::Block& block, Role role);
  // Before the code of each statement of the innermost block.
  void next_statement() { open_.back().addresses.push_back(scope_.out.next_address()); }
  // After the code of its last. Returns the jumps of `break`, for the caller to land after the loop.
  std::vector<int> close();

  // `target` is a label or a line's number.
  void jump(const syntax::Operand& target);
  void exit_loop(syntax::Position position);

 private:
  struct OpenBlock {
    const syntax::Block* block;
    Role role;
    std::map<std::string_view, std::size_t> labels;  // Targets are statements' indices; one past the last is the end.
    std::vector<int> addresses;
    std::vector<std::pair<int, std::size_t>> jumps;  // Address and target.
    std::vector<int> breaks;
  };

  std::pair<std::size_t, std::size_t> find_label(const syntax::Operand& target) const;
  std::pair<std::size_t, std::size_t> find_line(const syntax::Operand& target) const;
  // Closes the `where` blocks inside open_[level], and returns the address of a jump still to be aimed.
  int leave_to(std::size_t level, syntax::Position position) const;

  Scope scope_;
  std::vector<OpenBlock> open_;
};

}  // namespace cnum::compiler
