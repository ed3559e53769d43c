// CDO's tokens. The same text means different things in different places: a/b is a file name among operands and a
// quotient in an expression. So the start of a line picks a mode, and each bracket pushes one.
lexer grammar CdoLexer;

@header {
#include <strings.h>
}

@members {
// A stray closing bracket is the parser's to report.
size_t popMode() override { return modeStack.empty() ? mode : antlr4::Lexer::popMode(); }

// After an operator an expression goes on in the next line. `and` and `or` are names unless they follow a value.
bool followsOperator = false;
bool followsValue = false;
// `minimize` is a name like any other until some line has had the option that a fit needs.
bool mayHaveFit = false;
bool followsRounds = false;

std::unique_ptr<antlr4::Token> nextToken() override {
  std::unique_ptr<antlr4::Token> next = antlr4::Lexer::nextToken();
  const size_t kind = next->getType();
  if (kind == antlr4::Token::EOF) return next;
  mayHaveFit |= followsRounds && kind == EQUALS;
  followsRounds = kind == NAME && strcasecmp(next->getText().c_str(), "rounds") == 0;
  const bool isWord = kind == AND || kind == OR;
  followsOperator = (isWord && followsValue) || (kind >= CARET && kind <= COLON) || kind == SIGNATURE;
  followsValue = (isWord && !followsValue) || kind == NAME || kind == AS || kind == NUMBER || kind == ARGUMENT ||
                 kind == CLOSE || kind == BRACKET_CLOSE || kind == STRING_CLOSE;
  return next;
}
}

fragment EOL : '\r'? '\n' ;
fragment BLANK : [ \t\u00A0] ;
fragment REMARK : '--' ~[\r\n]* ;
// Beyond ASCII, all but the blocks of punctuation, symbols and spaces. \p{L} would double the start-up time.
fragment LETTER : [a-zA-Z_\u00B5\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u1FFF\u3040-\uFDFF\u{10000}-\u{10FFFF}] ;
fragment ID : LETTER (LETTER | [0-9])* ;
fragment DECIMAL : ([0-9]+ ('.' [0-9]*)? | '.' [0-9]+) ([eE] [+\-]? [0-9]+)? ;
fragment PLAIN : ~[\u0000-\u0020\u00A0"=()[\]{}<>] ;

// The start of a line. The longest match wins, so `end = 1` is an assignment and no word is reserved.
NEWLINE : EOL ;
SPACE : (BLANK+ | REMARK) -> skip ;
ASSIGNED : ID BLANK* '=' -> mode(EXPRESSION) ;
PRIMED : ID BLANK* '\'' BLANK* '=' -> mode(EXPRESSION) ;
SIGNATURE : [fF][uU][nN][cC][tT][iI][oO][nN] BLANK+ ID BLANK* '(' BLANK* (ID BLANK* (',' BLANK* ID BLANK*)*)? ')' BLANK* '='
  -> mode(EXPRESSION) ;
LABEL : ID BLANK* ':' ;
PARAM : [pP][aA][rR][aA][mM] ;
ELSE : [eE][lL][sS][eE] ;
IF : [iI][fF] -> mode(EXPRESSION) ;
WHILE : [wW][hH][iI][lL][eE] -> mode(EXPRESSION) ;
REPEAT : [rR][eE][pP][eE][aA][tT] -> mode(EXPRESSION) ;
WHERE : [wW][hH][eE][rR][eE] -> mode(EXPRESSION) ;
MINIMIZE : [mM][iI][nN][iI][mM][iI][zZ][eE] {
  if (!mayHaveFit) setType(NAME);
  setMode(mayHaveFit ? EXPRESSION : OPERANDS);
} ;
ELSEWHERE : [eE][lL][sS][eE][wW][hH][eE][rR][eE] -> mode(OPERANDS) ;
END : [eE][nN][dD] -> mode(OPERANDS) ;
BREAK : [bB][rR][eE][aA][kK] -> mode(OPERANDS) ;
DEF : [dD][eE][fF] -> mode(OPERANDS) ;
PROC : [pP][rR][oO][cC] -> mode(OPERANDS) ;
DYNAMICS : [dD][yY][nN][aA][mM][iI][cC][sS] -> mode(OPERANDS) ;
FRAMES : [fF][rR][aA][mM][eE][sS] -> mode(OPERANDS) ;
INCLUDE : [iI][nN][cC][lL][uU][dD][eE] -> mode(OPERANDS) ;
JUMP : [jJ][uU][mM][pP] -> mode(OPERANDS) ;
NAME : ID -> mode(OPERANDS) ;
STRAY : . ;

mode OPERANDS;
OPERANDS_NEWLINE : EOL -> type(NEWLINE), mode(DEFAULT_MODE) ;
OPERANDS_SPACE : BLANK+ REMARK? -> skip ;
NUMBER : [+\-]? DECIMAL ;
ARGUMENT : '$' [0-9]+ ;
OPERANDS_NAME : ID -> type(NAME) ;
CALL : ID '(' -> pushMode(EXPRESSION) ;
NEIGHBOUR : ID '[' -> pushMode(EXPRESSION) ;
EQUALS : '=' ;
OPEN : '(' -> pushMode(EXPRESSION) ;
MATRIX_OPEN : '[' -> pushMode(ENTRIES) ;
GENE_OPEN : '<' -> pushMode(ENTRIES) ;
FUNCTION_OPEN : '{' -> pushMode(FUNCTION) ;
STRING_OPEN : '"' -> pushMode(STRING) ;
// A file name. It may hold brackets if it has an ending: photo(1).png.
WORD : PLAIN+ | PLAIN (PLAIN | [()[\]])* '.' [a-zA-Z] [a-zA-Z0-9]* ;
OPERANDS_STRAY : . -> type(STRAY) ;

mode EXPRESSION;
EXPRESSION_NEWLINE : EOL (BLANK* REMARK)? {
  if (modeStack.empty() && !followsOperator) {
    setType(NEWLINE);
    setMode(DEFAULT_MODE);
  } else {
    skip();
  }
} ;
EXPRESSION_SPACE : BLANK+ REMARK? -> skip ;
EXPRESSION_NUMBER : DECIMAL -> type(NUMBER) ;
EXPRESSION_ARGUMENT : '$' [0-9]+ -> type(ARGUMENT) ;
AND : [aA][nN][dD] ;
OR : [oO][rR] ;
NOT : [nN][oO][tT] ;
AS : [aA][sS] ;
EXPRESSION_NAME : ID -> type(NAME) ;
EXPRESSION_NEIGHBOUR : ID '[' -> type(NEIGHBOUR), pushMode(EXPRESSION) ;
CARET : '^' ;
PRODUCT : [*/%] ;
SIGN : [+\-] ;
COMPARISON : '<' | '<=' | '>' | '>=' | '==' | '!=' ;
QUESTION : '?' ;
COLON : ':' ;
COMMA : ',' ;
EXPRESSION_EQUALS : '=' -> type(EQUALS), mode(OPERANDS) ;
EXPRESSION_OPEN : '(' -> type(OPEN), pushMode(EXPRESSION) ;
EXPRESSION_MATRIX : '[' -> type(MATRIX_OPEN), pushMode(ENTRIES) ;
EXPRESSION_STRING : '"' -> type(STRING_OPEN), pushMode(STRING) ;
CLOSE : ')' -> popMode ;
BRACKET_CLOSE : ']' -> popMode ;
BRACE_CLOSE : '}' -> popMode ;
EXPRESSION_STRAY : ('--' | .) -> type(STRAY) ;

// Inside [ ] and < >.
mode ENTRIES;
ROW_END : ';' | EOL (BLANK* REMARK)? ;
ENTRIES_SPACE : (BLANK+ REMARK? | ',') -> skip ;
ENTRIES_NUMBER : [+\-]? DECIMAL -> type(NUMBER) ;
ENTRIES_ARGUMENT : '$' [0-9]+ -> type(ARGUMENT) ;
ENTRIES_OPEN : '(' -> type(OPEN), pushMode(EXPRESSION) ;
ENTRIES_CLOSE : ']' -> type(BRACKET_CLOSE), popMode ;
GENE_CLOSE : '>' -> popMode ;
ENTRIES_STRAY : (~[\u0000-\u0020\u00A0,;()[\]<>]+ | .) -> type(STRAY) ;

// Inside an output function's { }.
mode FUNCTION;
INFIX : (BLANK | EOL | (BLANK | EOL) REMARK EOL)* 'y' BLANK* '=' -> mode(EXPRESSION) ;
POSTFIX : (~[}y] | '$y')+ ;
FUNCTION_CLOSE : '}' -> type(BRACE_CLOSE), popMode ;
FUNCTION_STRAY : . -> type(STRAY) ;

mode STRING;
TEXT : (~["{}\r\n\u0000] | '{{' | '}}')+ ;
INSERT_OPEN : '{' -> pushMode(EXPRESSION) ;
STRING_CLOSE : '"' -> popMode ;
STRING_NEWLINE : EOL -> type(NEWLINE) ;
STRING_STRAY : . -> type(STRAY) ;
