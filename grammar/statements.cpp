#include "grammar/statements.h"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>

#include "grammar/expressions.h"
#include "grammar/parse.h"
#include "grammar/postfix.h"

namespace cnum::syntax {
namespace {

using Tree = generated::CdoParser;
using Kind = Statement::Kind;

Option option_of(Tree::OptionContext& tree) { return {leading_name(tree.getStart()), operand_of(*tree.operand())}; }

void add_options(Statement& statement, const std::vector<Tree::OptionContext*>& options) {
  for (Tree::OptionContext* option : options) statement.options.push_back(option_of(*option));
}

void add_arguments(Statement& statement, const std::vector<Tree::ArgumentContext*>& arguments) {
  for (Tree::ArgumentContext* argument : arguments) {
    if (argument->option() != nullptr) {
      statement.options.push_back(option_of(*argument->option()));
    } else if (statement.options.empty()) {
      statement.operands.push_back(operand_of(*argument->operand()));
    } else {
      throw Fault(position_of(argument->getStart()),
                  lower_case(statement.name.text) == "for"
                      ? "write: for x in [1 2 3], or for a counted loop: repeat N as i"
                      : "found an operand after an option; operands come first, and an expression goes in ( )");
    }
  }
}

Word defined_name(Word name) {
  if (std::ranges::find(kKeywords, lower_case(name.text)) != kKeywords.end()) {
    throw Fault(name.position, fmt::format("'{}' opens a statement, so it cannot name a definition", name.text));
  }
  return name;
}

// For `proc` and `dynamics`, whose first operand is their name.
void take_name(Statement& statement) {
  if (statement.operands.empty()) throw Fault(statement.position, "expected a name, then the names of its operands");
  for (const Operand& operand : statement.operands) {
    if (operand.form != Operand::Form::name)
      throw Fault(operand.position, "expected a name; they follow one another with spaces between");
  }
  statement.name = defined_name({statement.operands[0].terms[0].text, statement.operands[0].position});
  statement.operands.erase(statement.operands.begin());
}

// < z A... B... > as the options z=, A= and B=.
void add_gene(Statement& statement, Tree::GeneContext& tree) {
  const std::vector<Tree::EntryContext*> entries = tree.entry();
  const auto count = static_cast<int>(entries.size());
  const auto count_for = [](int side) { return 1 + 2 * side * side; };
  int side = 1;
  while (count_for(side) < count) side += 2;
  if (count_for(side) != count) {
    const int fewer = std::max(side - 2, 1);
    throw Fault(position_of(tree.getStart()),
                fmt::format("this gene has {} numbers, but z, A and B need {} for {}x{} or {} for {}x{}", count,
                            count_for(fewer), fewer, fewer, count_for(fewer + 2), fewer + 2, fewer + 2));
  }
  int next = 0;
  for (const char* part : {"z", "A", "B"}) {
    const bool is_matrix = next > 0;
    const int size = is_matrix ? side * side : 1;
    Operand value{.position = position_of(entries[next]->getStart())};
    for (const int end = next + size; next < end; ++next) {
      std::ranges::move(expression_of(*entries[next]), std::back_inserter(value.terms));
    }
    if (is_matrix) value.terms.push_back({Term::Kind::matrix, value.position, size, static_cast<double>(side)});
    statement.options.push_back({{part, value.position}, std::move(value)});
  }
}

Statement gene_of(Tree::DefinitionContext& tree) {
  Statement gene{Kind::gene, position_of(tree.getStart()), defined_name(leading_name(tree.NAME()->getSymbol()))};
  if (Tree::OutputFunctionContext* function = tree.outputFunction()) {
    if (function->expression() != nullptr) gene.expression = expression_of(*function->expression());
    if (antlr4::tree::TerminalNode* postfix = function->POSTFIX()) {
      gene.expression = parse_postfix(postfix->getText(), position_of(postfix->getSymbol()));
    }
  }
  if (tree.gene() != nullptr) add_gene(gene, *tree.gene());
  add_options(gene, tree.option());
  return gene;
}

Statement binding(Kind kind, antlr4::tree::TerminalNode* target, Tree::ExpressionContext* value,
                  const std::vector<Tree::OptionContext*>& options = {}) {
  Statement statement{kind, position_of(target->getSymbol()), leading_name(target->getSymbol()), expression_of(*value)};
  add_options(statement, options);
  return statement;
}

// The token is all of `function name(a, b) =`.
Statement function_of(Tree::FunctionContext& tree) {
  constexpr std::string_view kBetweenNames = " \t(,)=";
  Statement function{Kind::function, position_of(tree.getStart()), {}, expression_of(*tree.expression())};
  std::string text = tree.getStart()->getText();
  for (std::size_t at = 0; (at = text.find("\u00A0", at)) != std::string::npos;) text.replace(at, 2, " ");
  Position position = function.position;
  for (std::size_t last = 0, at = text.find_first_of(kBetweenNames);
       (at = text.find_first_not_of(kBetweenNames, at)) != std::string::npos;) {
    position.column += static_cast<int>(utf8::unchecked::distance(&text[std::exchange(last, at)], &text[at]));
    const std::string name = text.substr(at, text.find_first_of(kBetweenNames, at) - at);
    at += name.size();
    if (function.name.text.empty()) {
      function.name = {name, position};
    } else {
      function.operands.push_back(
          {Operand::Form::name, position, {{.kind = Term::Kind::name, .position = position, .text = name}}});
    }
  }
  return function;
}

// `for` is no keyword, so a script may have a proc of that name.
bool opens_for(const Statement& call) {
  const auto is_name = [&](std::size_t operand) { return call.operands[operand].form == Operand::Form::name; };
  return lower_case(call.name.text) == "for" && call.operands.size() >= 3 && is_name(0) && is_name(1) &&
         lower_case(call.operands[1].terms[0].text) == "in";
}

Statement for_of(const Statement& call) {
  if (call.operands.size() > 3 || !call.options.empty() || call.operands[2].form == Operand::Form::word)
    throw Fault(call.operands[2].position,
                "expected one matrix, register or (expression), as in: for h in [1 0.5 0.25]; or for a counted loop: "
                "repeat N as i");
  return {Kind::each, call.position, {call.operands[0].terms[0].text, call.operands[0].position}};
}

// Nor is `fit`, but no gene or proc takes that option.
bool opens_fit(const Word& name, const std::vector<Tree::ArgumentContext*>& arguments) {
  return lower_case(name.text) == "fit" && std::ranges::any_of(arguments, [](Tree::ArgumentContext* argument) {
           return argument->option() != nullptr && lower_case(argument->getStart()->getText()) == "rounds";
         });
}

Statement fit_of(Position position, std::vector<Tree::ArgumentContext*> arguments) {
  Statement fit{Kind::fit, position};
  if (arguments.size() > 2 && lower_case(arguments.end()[-2]->getText()) == "as" &&
      arguments.back()->operand() != nullptr && arguments.back()->operand()->NAME() != nullptr) {
    fit.name = leading_name(arguments.back()->getStart());
    arguments.resize(arguments.size() - 2);
  }
  add_arguments(fit, arguments);
  return fit;
}

Kind kind_of(const antlr4::Token* keyword) {
  switch (keyword->getType()) {
    case Tree::INCLUDE:
      return Kind::include;
    case Tree::JUMP:
      return Kind::jump;
    case Tree::BREAK:
      return Kind::exit_loop;
    case Tree::PROC:
      return Kind::procedure;
    case Tree::DYNAMICS:
      return Kind::dynamics;
    case Tree::FRAMES:
      return Kind::frames;
    case Tree::REPEAT:
      return Kind::repeat;
    case Tree::WHILE:
      return Kind::loop;
    case Tree::IF:
      return Kind::branch;
    case Tree::WHERE:
      return Kind::where;
    default:
      return Kind::call;
  }
}

}  // namespace

void ScriptBuilder::add(Tree::LineContext& line) {
  for (antlr4::tree::TerminalNode* label : line.LABEL()) {
    append({Kind::label, position_of(label->getSymbol()), leading_name(label->getSymbol())});
  }
  if (line.statement() != nullptr) add(*line.statement());
}

void ScriptBuilder::add(Tree::StatementContext& tree) {
  const antlr4::Token* first = tree.getStart();
  Statement statement{kind_of(first), position_of(first)};
  if (auto* call = dynamic_cast<Tree::CallStatementContext*>(&tree)) {
    statement.name = leading_name(first);
    if (opens_fit(statement.name, call->argument())) return open(fit_of(statement.position, call->argument()), first);
    add_arguments(statement, call->argument());
    opens_for(statement) ? open(for_of(statement), first, statement.operands[2].terms) : append(std::move(statement));
  } else if (auto* function = dynamic_cast<Tree::FunctionContext*>(&tree)) {
    append(function_of(*function));
  } else if (auto* assignment = dynamic_cast<Tree::AssignmentContext*>(&tree)) {
    append(binding(Kind::assignment, assignment->ASSIGNED(), assignment->expression(), assignment->option()));
  } else if (auto* equation = dynamic_cast<Tree::EquationContext*>(&tree)) {
    append(binding(Kind::equation, equation->PRIMED(), equation->expression(), equation->option()));
  } else if (auto* parameter = dynamic_cast<Tree::ParameterContext*>(&tree)) {
    append(binding(Kind::parameter, parameter->ASSIGNED(), parameter->expression()));
  } else if (auto* definition = dynamic_cast<Tree::DefinitionContext*>(&tree)) {
    append(gene_of(*definition));
  } else if (auto* keyword = dynamic_cast<Tree::KeywordStatementContext*>(&tree)) {
    add_arguments(statement, keyword->argument());
    if (statement.kind == Kind::include || statement.kind == Kind::jump) return append(std::move(statement));
    if (statement.kind != Kind::frames) take_name(statement);
    open(std::move(statement), first);
  } else if (auto* condition = dynamic_cast<Tree::ConditionContext*>(&tree)) {
    open(std::move(statement), first, expression_of(*condition->expression()));
  } else if (auto* loss = dynamic_cast<Tree::LossContext*>(&tree)) {
    append({Kind::minimize, statement.position, {}, expression_of(*loss->expression())});
  } else if (auto* repetition = dynamic_cast<Tree::RepetitionContext*>(&tree)) {
    if (repetition->name() != nullptr) statement.name = leading_name(repetition->name()->getStart());
    open(std::move(statement), first, expression_of(*repetition->expression()));
  } else if (auto* alternative = dynamic_cast<Tree::AlternativeContext*>(&tree)) {
    Tree::ExpressionContext* test = alternative->expression();
    continue_with(Kind::branch, first, test != nullptr ? expression_of(*test) : Expression());
  } else if (first->getType() == Tree::ELSEWHERE) {
    continue_with(Kind::where, first);
  } else if (first->getType() == Tree::END) {
    close(statement.position);
  } else {
    append(std::move(statement));
  }
}

void ScriptBuilder::append(Statement statement) {
  Block& block = open_.empty() ? script_ : open_.back().statement.blocks.back();
  block.statements.push_back(std::move(statement));
}

void ScriptBuilder::open(Statement statement, const antlr4::Token* keyword, Expression condition) {
  if (open_.size() >= kMaxNesting) {
    throw Fault(statement.position, fmt::format("blocks are nested too deeply: the limit is {} levels", kMaxNesting));
  }
  statement.blocks.push_back({statement.position, std::move(condition)});
  open_.push_back({std::move(statement), keyword->getText()});
}

void ScriptBuilder::continue_with(Kind opener, const antlr4::Token* keyword, Expression condition) {
  const Position position = position_of(keyword);
  if (open_.empty() || open_.back().statement.kind != opener) {
    throw Fault(position, fmt::format("this '{}' is not directly inside {}", keyword->getText(),
                                      opener == Kind::branch ? "an 'if'" : "a 'where'"));
  }
  std::vector<Block>& blocks = open_.back().statement.blocks;
  if (blocks.back().condition.empty()) {
    throw Fault(position,
                fmt::format("expected 'end': the last alternative began on line {}", blocks.back().position.line));
  }
  blocks.back().end_line = position.line;
  blocks.push_back({position, std::move(condition)});
}

void ScriptBuilder::close(Position end) {
  if (open_.empty()) throw Fault(end, "this 'end' has no block to close");
  Statement statement = std::move(open_.back().statement);
  open_.pop_back();
  statement.blocks.back().end_line = end.line;
  append(std::move(statement));
}

Block ScriptBuilder::finish(int last_line) {
  if (!open_.empty()) {
    throw Fault(open_.back().statement.position, fmt::format("this '{}' has no 'end'", open_.back().keyword), true);
  }
  script_.position.line = 0;
  script_.end_line = last_line;
  return std::move(script_);
}

}  // namespace cnum::syntax
