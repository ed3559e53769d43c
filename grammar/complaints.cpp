#include "grammar/complaints.h"

#include <fmt/format.h>
#include <utf8.h>

#include <array>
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

std::string_view advice(const antlr4::Token& found, const antlr4::misc::IntervalSet& expected) {
  const std::string text = found.getText();
  if (text.starts_with("--")) return "; a comment needs a space before it, and a - -b one between the signs";
  if (expected.contains(std::size_t{Lexer::ROW_END}) && found.getCharPositionInLine() > 0) {
    return "; a sign must touch its number, and a register or a sum goes in ( )";
  }
  if (expected.contains(std::size_t{Lexer::STRING_CLOSE}) && text == "}") return "; write }} for a brace";
  if (expected.contains(std::size_t{Lexer::CARET}) && text == "=") return "; write == to compare";
  if (text == "=") return "; an option is NAME=VALUE, and an assignment NAME = EXPRESSION";
  if (text == "&" || text == "|" || text == "!") return "; the logical operators are and, or, not";
  if (text == "#") return "; a comment starts with --";
  if (text == "\r") return "; lines must end with LF or CRLF";
  if (text == "y") return "; an infix output function starts with y =";
  return "";
}

}  // namespace

Fault complaint(antlr4::Parser& parser, const antlr4::Token& found) {
  const antlr4::Token* bracket = open_bracket(parser);
  if (bracket != nullptr && found.getType() == antlr4::Token::EOF) {
    return {position_of(bracket), fmt::format("this '{}' is never closed", bracket->getText().back())};
  }
  antlr4::misc::IntervalSet expected = parser.getExpectedTokens();
  if (follows_expression(parser)) expected.add(Lexer::CARET);
  std::string cause = fmt::format("found {} but expected {}", describe(found), describe(expected));
  if (bracket != nullptr && bracket->getLine() < found.getLine()) {
    cause += fmt::format(" (the '{}' on line {} is still open)", bracket->getText().back(), bracket->getLine());
  }
  return {position_of(&found), cause.append(advice(found, expected))};
}

}  // namespace cnum::syntax
