#include "vm/compiler/jumps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "vm/values/names.h"

namespace cnum::compiler {

using syntax::Statement;

void Jumps::open(const syntax::Block& block, Role role) {
  OpenBlock& opened = open_.emplace_back(OpenBlock{&block, role});
  for (std::size_t i = 0; i < block.statements.size(); ++i) {
    const Statement& statement = block.statements[i];
    if (statement.kind != Statement::Kind::label) continue;
    if (const auto [first, is_new] = opened.labels.emplace(statement.name.text, i); !is_new) {
      scope_.fail(statement.position, fmt::format("the label '{}' is already on line {}", statement.name.text,
                                                  block.statements[first->second].position.line));
    }
  }
}

std::vector<int> Jumps::close() {
  next_statement();
  OpenBlock closed = std::move(open_.back());
  open_.pop_back();
  for (const auto& [address, target] : closed.jumps) scope_.out.routine().code[address].a = closed.addresses[target];
  return std::move(closed.breaks);
}

int Jumps::leave_to(std::size_t level, syntax::Position position) const {
  for (std::size_t inner = level + 1; inner < open_.size(); ++inner) {
    if (open_[inner].role == Role::shared_frame)
      scope_.fail(position, "nothing can leave a loop with split=frame early, as its frames may run at once");
    if (open_[inner].role == Role::fit) scope_.fail(position, "a jump cannot leave a fit; break can");
    if (open_[inner].role == Role::where) scope_.emit(position, Op::end_where);
  }
  return scope_.emit(position, Op::jump);
}

std::pair<std::size_t, std::size_t> Jumps::find_label(const syntax::Operand& target) const {
  const std::string& name = target.terms.front().text;
  for (std::size_t level = open_.size(); level-- > 0;) {
    if (const auto label = open_[level].labels.find(name); label != open_[level].labels.end())
      return {level, label->second};
  }
  std::vector<std::string_view> names;
  for (const OpenBlock& block : open_) {
    for (const auto& label : block.labels) names.push_back(label.first);
  }
  scope_.fail(target.position,
              fmt::format("there is no label '{}' in this block or one around it{}", name, suggestion(name, names)));
}

// A line with no statement of its own stands for the next statement.
std::pair<std::size_t, std::size_t> Jumps::find_line(const syntax::Operand& target) const {
  const double line = target.terms.front().number;
  for (std::size_t level = open_.size(); level-- > 0;) {
    const syntax::Block& block = *open_[level].block;
    if (line <= block.position.line || line > block.end_line || line != std::floor(line)) continue;
    const auto next = std::ranges::lower_bound(block.statements, line, {},
                                               [](const Statement& statement) { return statement.position.line; });
    if (next != block.statements.begin() && !next[-1].blocks.empty() && next[-1].blocks.back().end_line >= line) {
      scope_.fail(target.position, fmt::format("cannot jump to line {}: it is inside the block that opens on line {}",
                                               line, next[-1].position.line));
    }
    return {level, next - block.statements.begin()};
  }
  const syntax::Block& outermost = *open_.front().block;
  scope_.fail(target.position, fmt::format("cannot jump to line {}: the lines here are {} to {}", line,
                                           outermost.position.line + 1, outermost.end_line));
}

void Jumps::jump(const syntax::Operand& target) {
  const bool is_line = target.terms.back().kind == syntax::Term::Kind::number;
  if (!is_line && target.form != syntax::Operand::Form::name)
    scope_.fail(target.position, "expected a label or a line's number");
  const auto [level, statement] = is_line ? find_line(target) : find_label(target);
  open_[level].jumps.emplace_back(leave_to(level, target.position), statement);
}

void Jumps::exit_loop(syntax::Position position) {
  for (std::size_t level = open_.size(); level-- > 0;) {
    if (open_[level].role == Role::shared_frame) leave_to(level - 1, position);
    if (open_[level].role == Role::loop || open_[level].role == Role::fit)
      return open_[level].breaks.push_back(leave_to(level, position));
  }
  scope_.fail(position, "this 'break' is not inside a repeat or a while");
}

}  // namespace cnum::compiler
