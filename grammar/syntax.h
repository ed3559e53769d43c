// The syntax tree of a CDO script. It says what was written, and nothing of what a name means.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace cnum::syntax {

// Both count from 1; columns are characters, not bytes.
struct Position {
  int line = 1;
  int column = 1;
};

// A fault at a place in one file.
class Fault : public std::runtime_error {
 public:
  Fault(Position place, const std::string& cause, bool ends_early = false)
      : std::runtime_error(cause), position(place), is_unfinished(ends_early) {}
  Position position;
  bool is_unfinished;  // More lines might mend it.
};

struct Word {
  std::string text;
  Position position;
};

// One step of an expression in postfix order: it takes `count` values and gives one.
struct Term {
  enum class Kind : std::uint8_t {
    number,
    text,
    name,       // A register.
    argument,   // $number
    operation,  // `text` is an operator, in lower case; "?" is c ? a : b.
    call,       // `text` is the function's name.
    neighbour,  // Takes a value, and rows down and columns right unless it is the empty [].
    matrix,     // Takes its entries; `number` is the width.
    format,     // Takes a value and gives text; `text` is what follows the colon, if anything.
    join,       // Takes pieces of text.
    // Postfix output functions only. These move values about instead.
    duplicate,
    swap,
    drop,
  };

  Kind kind = Kind::number;
  Position position;
  int count = 0;
  double number = 0;
  std::string text;
};

// Flat, so that no pass over an expression recurses, however long it is.
using Expression = std::vector<Term>;

struct Operand {
  enum class Form : std::uint8_t {
    name,      // A register, or a word such as `settle`.
    word,      // Unquoted text that is no name or number: a file's name.
    text,      // A string or $N.
    computed,  // All else, (name) included.
  };

  Form form = Form::computed;
  Position position;
  Expression terms;
};

struct Option {
  Word name;
  Operand value;
};

struct Statement;

struct Block {
  Position position;     // Of the keyword that opens it.
  Expression condition;  // Or the count of `repeat`. Empty after `else`, `elsewhere`, `proc` and the like.
  std::vector<Statement> statements;
  int end_line = 0;  // Of the keyword that closes it; for a whole script, its last line.
};

struct Statement {
  enum class Kind : std::uint8_t {
    call,        // name operands options
    assignment,  // name = expression options
    equation,    // name' = expression options
    parameter,   // param name = expression
    label,       // name:
    gene,        // def name { expression } options; the parts of a < > gene are given as z=, A= and B=.
    function,    // function name(operands) = expression
    tem,         // As a gene, from a .tem file that no gene can hold. The expression is its text.
    include,     // operands
    jump,        // operands
    exit_loop,   // break
    minimize,    // expression
    // The rest have blocks.
    procedure,  // proc name operands
    dynamics,   // dynamics name operands options
    frames,     // operands options
    repeat,     // `name` is the counter, if there is one.
    fit,        // operands options; `name` likewise.
    each,       // for name in the condition
    loop,       // while
    branch,     // if: a block for it, and for each `else if` and `else`.
    where,      // A second block for `elsewhere`.
  };

  Kind kind = Kind::call;
  Position position;
  Word name;
  Expression expression;
  std::vector<Operand> operands;
  std::vector<Option> options;
  std::vector<Block> blocks;

  // Whether it defines what a later line can call as a statement.
  bool is_callable() const {
    return kind == Kind::gene || kind == Kind::tem || kind == Kind::procedure || kind == Kind::dynamics;
  }
  bool is_definition() const { return is_callable() || kind == Kind::function; }
};

}  // namespace cnum::syntax
