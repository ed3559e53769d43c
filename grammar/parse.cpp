#include "grammar/parse.h"

#include <utf8.h>

#include <algorithm>

#include "CdoLexer.h"
#include "CdoParser.h"
#include "grammar/complaints.h"
#include "grammar/expressions.h"
#include "grammar/statements.h"

namespace cnum::syntax {
namespace {

using generated::CdoLexer;
using generated::CdoParser;

// Stops at the first error, and before nesting can exhaust the stack.
class Parser final : public CdoParser, private antlr4::BaseErrorListener {
 public:
  explicit Parser(antlr4::TokenStream* tokens) : CdoParser(tokens) {
    removeErrorListeners();
    addErrorListener(this);
  }

  void enterRecursionRule(antlr4::ParserRuleContext* context, std::size_t state, std::size_t rule,
                          int precedence) override {
    // The precedence stack has one entry to begin with, and one for each expression that is open.
    if (_precedenceStack.size() > kMaxNesting + 1) {
      throw Fault(position_of(getCurrentToken()),
                  "the expression is nested too deeply: the limit is " + std::to_string(kMaxNesting) + " levels");
    }
    CdoParser::enterRecursionRule(context, state, rule, precedence);
  }
  using CdoParser::enterRecursionRule;

 private:
  void syntaxError(antlr4::Recognizer* /*recognizer*/, antlr4::Token* found, std::size_t /*line*/,
                   std::size_t /*column*/, const std::string& /*message*/, std::exception_ptr /*error*/) override {
    throw complaint(*this, *found);
  }
};

// ANTLR lets some bad UTF-8 through and throws on the rest, with no place. A zero byte is the mark of UTF-16.
void check_encoding(std::string_view text) {
  const auto* bad = std::find(text.begin(), utf8::find_invalid(text.begin(), text.end()), '\0');
  if (bad == text.end()) return;
  const std::string_view before(text.begin(), bad);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  throw Fault({static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1,
               static_cast<int>(utf8::distance(line.begin(), line.end())) + 1},
              "the script is not UTF-8 text; save it as UTF-8");
}

}  // namespace

Block parse(std::string_view text) {
  check_encoding(text);
  if (text.starts_with("#!")) text.remove_prefix(std::min(text.find('\n'), text.size()));

  antlr4::ANTLRInputStream characters{std::string(text)};
  CdoLexer lexer(&characters);
  antlr4::CommonTokenStream tokens(&lexer);
  Parser parser(&tokens);
  ScriptBuilder script;
  while (tokens.LA(1) != antlr4::Token::EOF) {
    script.add(*parser.line());
    parser.getTreeTracker().reset();
  }
  const auto line_ends = static_cast<int>(std::count(text.begin(), text.end(), '\n'));
  return script.finish(text.ends_with('\n') ? line_ends : line_ends + 1);
}

Block parse_expression(std::string_view text, const std::string& name) {
  check_encoding(text);
  antlr4::ANTLRInputStream characters{std::string(text)};
  CdoLexer lexer(&characters);
  lexer.setMode(CdoLexer::EXPRESSION);
  antlr4::CommonTokenStream tokens(&lexer);
  Parser parser(&tokens);
  const Statement assignment{
      Statement::Kind::assignment, {}, {name}, expression_of(*parser.bareExpression()->expression())};
  return {.position = {0}, .statements = {assignment}, .end_line = 1};
}

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace cnum::syntax
