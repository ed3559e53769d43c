#pragma once

#include <vector>

#include "CdoParser.h"
#include "grammar/syntax.h"

namespace cnum::syntax {

// Turns ANTLR's lines into statements, and gathers those into blocks.
class ScriptBuilder {
 public:
  void add(generated::CdoParser::LineContext& line);
  Block finish(int last_line);

 private:
  struct OpenStatement {
    Statement statement;
    std::string keyword;
  };

  void add(generated::CdoParser::StatementContext& tree);
  void append(Statement statement);
  void open(Statement statement, const antlr4::Token* keyword, Expression condition = {});
  void continue_with(Statement::Kind opener, const antlr4::Token* keyword, Expression condition = {});
  void close(Position end);

  Block script_;
  std::vector<OpenStatement> open_;
};

}  // namespace cnum::syntax
