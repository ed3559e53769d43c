#include "grammar/complaints.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include <array>
#include <regex>
#include <string_view>

#include "CdoLexer.h"
#include "grammar/expressions.h"

namespace cnum::syntax {
namespace {

using Lexer = generated::CdoLexer;

bool ends_line(const antlr4::Token& token) {
  return token.getType() == Lexer::NEWLINE || token.getType() == antlr4::Token::EOF;
}

std::string describe(const antlr4::Token& token) {
  if (ends_line(token)) return "the end of the line";
  const std::string text = token.getText();
  const std::uint32_t first = utf8::peek_next(text.begin(), text.end());
  if (token.getType() == Lexer::STRAY && (first < ' ' || first > '~')) {
    return fmt::format("the character U+{:04X}", first);
  }
  return "'" + text + "'";
}

struct Expectation {
  std::size_t token;
  std::string_view words;
};

// Each stands for its whole class of tokens, and the first one that applies is enough.
constexpr std::array kClasses{
    Expectation{Lexer::DEF, "a statement"},       Expectation{Lexer::WORD, "an operand"},
    Expectation{Lexer::NOT, "a value"},           Expectation{Lexer::ROW_END, "a number, an (expression)"},
    Expectation{Lexer::CARET, "an operator"},     Expectation{Lexer::NUMBER, "a number"},
    Expectation{Lexer::ASSIGNED, "NAME = VALUE"}, Expectation{Lexer::NAME, "a name"},
};

constexpr std::array kMarks{
    Expectation{Lexer::EQUALS, "'='"},
    Expectation{Lexer::COLON, "':'"},
    Expectation{Lexer::COMMA, "','"},
    Expectation{Lexer::CLOSE, "')'"},
    Expectation{Lexer::BRACKET_CLOSE, "']'"},
    Expectation{Lexer::BRACE_CLOSE, "'}'"},
    Expectation{Lexer::GENE_CLOSE, "'>'"},
    Expectation{Lexer::STRING_CLOSE, "a closing '\"'"},
    Expectation{Lexer::NEWLINE, "the end of the line"},
};

std::string describe(const antlr4::misc::IntervalSet& expected) {
  std::vector<std::string_view> choices;
  for (const Expectation& entry : kClasses) {
    if (choices.empty() && expected.contains(entry.token)) choices.push_back(entry.words);
  }
  for (const Expectation& entry : kMarks) {
    if (expected.contains(entry.token)) choices.push_back(entry.words);
  }
  return fmt::format("{}", fmt::join(choices, " or "));
}

// The innermost bracket that the parser is in.
const antlr4::Token* open_bracket(antlr4::Parser& parser) {
  std::vector<const antlr4::Token*> open;
  antlr4::TokenStream& tokens = *parser.getTokenStream();
  for (std::size_t index = 0; index < tokens.index(); ++index) {
    const antlr4::Token* token = tokens.get(index);
    switch (token->getType()) {
      case Lexer::OPEN:
      case Lexer::CALL:
      case Lexer::NEIGHBOUR:
      case Lexer::MATRIX_OPEN:
      case Lexer::GENE_OPEN:
      case Lexer::FUNCTION_OPEN:
      case Lexer::INSERT_OPEN:
        open.push_back(token);
        break;
      case Lexer::CLOSE:
      case Lexer::BRACKET_CLOSE:
      case Lexer::BRACE_CLOSE:
      case Lexer::GENE_CLOSE:
        open.pop_back();
        break;
      default:
        break;
    }
  }
  return open.empty() ? nullptr : open.back();
}

// Then an operator would fit too, though the parser has left the rule that takes one.
bool follows_expression(antlr4::Parser& parser) {
  for (antlr4::tree::ParseTree* tree = parser.getContext(); !tree->children.empty();) {
    tree = tree->children.back();
    if (dynamic_cast<generated::CdoParser::ExpressionContext*>(tree) != nullptr) return true;
  }
  return false;
}

struct Habit {
  const char* pattern;  // Of the line, up to and including the token that was found.
  std::string_view advice;
};

// What people bring from other languages. The first that matches is given.
constexpr std::array kHabits{
    Habit{R"(--\S*$)", "a comment needs a space before it, and a - -b one between the signs"},
    Habit{R"((#|^\s*/|^\s*%)$)", "a comment starts with --"},
    Habit{R"(\r$)", "lines must end with LF or CRLF"},
    Habit{R"([&|!]$)", "the logical operators are and, or, not"},
    Habit{R"(\*\*$)", "a power is written with ^"},
    Habit{R"(^\s*(elif|elseif|elsif)\b)", "write: else if"},
    Habit{R"(^\s*\w+\s*[-+*/]=$)", "write it out, as in x = x + 1"},
    Habit{R"(^\s*function\s)", "a function is written: function name(a, b) = EXPRESSION"},
    Habit{R"(^\s*for\s)", "write: for x in [1 2 3], or for a counted loop: repeat N as i"},
    Habit{R"(^\s*d\w+/dt\s*=$)", "an equation is written x' = ..."},
    Habit{R"(^\s*\w+\[.*\]\s*=$)", "one cell is written inside: where row() == r and col() == c"},
    Habit{R"(^\s*(if|else|while|where)\b.*[^=]=$)", "write == to compare"},
    Habit{R"(\{[^}]*:[0-9.]*[a-z]+$)", "a format starts with a number, as in {x:.2}, {x:.3e} or {n:04}"},
    Habit{R"(^\s*def\b.*\{[^}]*y$)", "an infix output function starts with y ="},
    Habit{R"("[^{]*\}$)", "write }} for a brace"},
    Habit{R"(\[([^\]]*[\s,;])?[-+*/]$|\[([^\]]*[\s,;])?[-+]?[a-zA-Z]\S*$)",
          "a sign must touch its number, and a register or a sum goes in ( )"},
    Habit{R"(^\s*\w+\s+[^=\s].*([=<>]|[-+*/]\S*)$)", "as an operand or an option, an expression goes in ( )"},
};

std::string advice(const antlr4::Token& found) {
  // Real lines are short, and std::regex recurses on long ones.
  constexpr std::size_t kLongestLine = 400;
  const std::size_t start = found.getStartIndex() - found.getCharPositionInLine();
  if (ends_line(found) || found.getStopIndex() - start > kLongestLine) return {};
  const std::string line = found.getInputStream()->getText(antlr4::misc::Interval(start, found.getStopIndex()));
  for (const Habit& habit : kHabits) {
    if (std::regex_search(line, std::regex(habit.pattern, std::regex::icase))) return fmt::format("; {}", habit.advice);
  }
  return {};
}

}  // namespace

Fault complaint(antlr4::Parser& parser, const antlr4::Token& found) {
  const antlr4::Token* bracket = open_bracket(parser);
  if (bracket != nullptr && found.getType() == antlr4::Token::EOF) {
    return {position_of(bracket), fmt::format("this '{}' is never closed", bracket->getText().back()), true};
  }
  if (found.getType() == antlr4::Token::EOF &&
      dynamic_cast<const Lexer&>(*parser.getTokenStream()->getTokenSource()).followsOperator) {
    const antlr4::Token* last = parser.getTokenStream()->LT(-1);
    return {position_of(last),
            fmt::format("found the end of the script but expected a value after this {}", describe(*last)), true};
  }
  antlr4::misc::IntervalSet expected = parser.getExpectedTokens();
  if (follows_expression(parser)) expected.add(Lexer::CARET);
  std::string cause = fmt::format("found {} but expected {}", describe(found), describe(expected));
  if (bracket != nullptr && bracket->getLine() < found.getLine()) {
    cause += fmt::format(" (the '{}' on line {} is still open)", bracket->getText().back(), bracket->getLine());
  }
  return {position_of(&found), cause.append(advice(found))};
}

}  // namespace cnum::syntax
