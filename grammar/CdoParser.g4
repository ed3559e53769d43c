// The shape of CDO's lines. Instructions and their options are not listed here: they are declared in
// vm/instructions. Blocks are matched with their `end` in statements.cpp, which can then name the line left open.
parser grammar CdoParser;

options { tokenVocab = CdoLexer; }

line : LABEL* statement? (NEWLINE | EOF) ;

// For a lexer that starts in the mode EXPRESSION.
bareExpression : expression NEWLINE* EOF ;

statement
  : NAME argument*                                      # callStatement
  | ASSIGNED expression option*                         # assignment
  | PRIMED expression option*                           # equation
  | PARAM ASSIGNED expression                           # parameter
  | SIGNATURE expression                                # function
  | DEF NAME outputFunction? gene? option*              # definition
  | (INCLUDE | JUMP | PROC | DYNAMICS | FRAMES) argument*  # keywordStatement
  | (IF | WHILE | WHERE) expression                     # condition
  | MINIMIZE expression                                 # loss
  | REPEAT expression (AS name)?                        # repetition
  | ELSE (IF expression)?                               # alternative
  | (ELSEWHERE | BREAK | END)                           # bareKeyword
  ;

argument : option | operand ;

option : NAME EQUALS operand ;

operand
  : NAME
  | WORD
  | literal
  | neighbour
  | CALL expressions? CLOSE
  | group
  ;

outputFunction : FUNCTION_OPEN (INFIX expression | POSTFIX)? BRACE_CLOSE ;

gene : GENE_OPEN (entry | ROW_END)* GENE_CLOSE ;

// From the tightest.
expression
  : <assoc = right> expression CARET expression                      # operation
  | SIGN expression                                                  # prefix
  | expression PRODUCT expression                                    # operation
  | expression SIGN expression                                       # operation
  | expression COMPARISON expression                                 # operation
  | NOT expression                                                   # prefix
  | expression AND expression                                        # operation
  | expression OR expression                                         # operation
  | <assoc = right> expression QUESTION expression COLON expression  # operation
  | NAME OPEN expressions? CLOSE                                     # call
  | (name | literal | neighbour | group)                             # primary
  ;

expressions : expression (COMMA expression)* ;

group : OPEN expression CLOSE ;

name : NAME | AS | AND | OR ;

neighbour : NEIGHBOUR (expression COMMA expression)? BRACKET_CLOSE ;

literal : NUMBER | ARGUMENT | matrix | string ;

matrix : MATRIX_OPEN (entry | ROW_END)* BRACKET_CLOSE ;

entry : NUMBER | ARGUMENT | group ;

string : STRING_OPEN (TEXT | insertion)* STRING_CLOSE ;

insertion : INSERT_OPEN expression (COLON NUMBER NAME?)? BRACE_CLOSE ;
