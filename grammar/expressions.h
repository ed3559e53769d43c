// From ANTLR's trees to expressions and operands.
#pragma once

#include "CdoParser.h"
#include "grammar/syntax.h"

namespace cnum::syntax {

Position position_of(const antlr4::Token* token);

// The name that a token such as `a =` or `a[` starts with.
Word leading_name(const antlr4::Token* token);

Expression expression_of(generated::CdoParser::ExpressionContext& tree);
Expression expression_of(generated::CdoParser::EntryContext& tree);
Operand operand_of(generated::CdoParser::OperandContext& tree);

}  // namespace cnum::syntax
