#include "grammar/expressions.h"

#include <fmt/format.h>

#include "grammar/parse.h"
#include "grammar/postfix.h"

namespace cnum::syntax {
namespace {

using Tree = generated::CdoParser;

const antlr4::Token* token_at(const antlr4::tree::ParseTree& tree, std::size_t child) {
  auto* leaf = dynamic_cast<antlr4::tree::TerminalNode*>(tree.children[child]);
  return leaf != nullptr ? leaf->getSymbol() : nullptr;
}

bool orders(const antlr4::Token* token) {
  const char first = token->getText().front();
  return first == '<' || first == '>';
}

// Appends terms in postfix order. It recurses only where the parser did, which kMaxNesting bounds.
class Flattener {
 public:
  Expression terms;

  void add(Tree::ExpressionContext* tree) {
    // a + b + c + ... leans left without limit, so that side is a loop.
    std::vector<Tree::OperationContext*> operations;
    while (auto* operation = dynamic_cast<Tree::OperationContext*>(tree)) {
      operations.push_back(operation);
      tree = operation->expression(0);
    }
    add_first_operand(tree);
    const antlr4::Token* previous = nullptr;
    for (auto next = operations.rbegin(); next != operations.rend(); ++next) {
      const antlr4::Token* symbol = token_at(**next, 1);
      if (previous != nullptr && orders(previous) && orders(symbol)) {
        throw Fault(position_of(symbol), "comparisons do not chain: write a < b and b < c");
      }
      const std::vector<Tree::ExpressionContext*> operands = (*next)->expression();
      for (std::size_t i = 1; i < operands.size(); ++i) add(operands[i]);
      push(Term::Kind::operation, symbol, operands.size(), lower_case(symbol->getText()));
      previous = symbol;
    }
  }

  void add(Tree::LiteralContext* tree) {
    if (tree->matrix() != nullptr) return add(tree->matrix());
    if (tree->string() != nullptr) return add(tree->string());
    add_number(tree->getStart());
  }

  void add(Tree::EntryContext* tree) {
    if (tree->group() != nullptr) return add(tree->group()->expression());
    add_number(tree->getStart());
  }

  void add(Tree::NeighbourContext* tree) {
    push(Term::Kind::name, tree->getStart(), 0, leading_name(tree->getStart()).text);
    const std::vector<Tree::ExpressionContext*> offsets = tree->expression();
    for (Tree::ExpressionContext* offset : offsets) add(offset);
    push(Term::Kind::neighbour, tree->getStart(), 1 + offsets.size());
  }

  void add_call(const antlr4::Token* name, Tree::ExpressionsContext* list) {
    const auto operands = list != nullptr ? list->expression() : std::vector<Tree::ExpressionContext*>();
    for (Tree::ExpressionContext* operand : operands) add(operand);
    push(Term::Kind::call, name, operands.size(), leading_name(name).text);
  }

  Term& push(Term::Kind kind, const antlr4::Token* token, std::size_t count, std::string text = {}) {
    return terms.emplace_back(Term{kind, position_of(token), static_cast<int>(count), 0, std::move(text)});
  }

 private:
  void add_first_operand(Tree::ExpressionContext* tree) {
    if (auto* call = dynamic_cast<Tree::CallContext*>(tree)) return add_call(call->getStart(), call->expressions());
    if (auto* prefix = dynamic_cast<Tree::PrefixContext*>(tree)) {
      add(prefix->expression());
      const std::string symbol = lower_case(prefix->getStart()->getText());
      if (symbol == "-" && terms.back().kind == Term::Kind::number) {
        terms.back().number = -terms.back().number;
      } else if (symbol != "+") {
        push(Term::Kind::operation, prefix->getStart(), 1, symbol);
      }
      return;
    }
    auto& primary = dynamic_cast<Tree::PrimaryContext&>(*tree);
    if (primary.literal() != nullptr) return add(primary.literal());
    if (primary.neighbour() != nullptr) return add(primary.neighbour());
    if (primary.group() != nullptr) return add(primary.group()->expression());
    push(Term::Kind::name, primary.getStart(), 0, primary.getText());
  }

  // A NUMBER or an ARGUMENT.
  void add_number(const antlr4::Token* token) {
    const std::string text = token->getText();
    const bool is_argument = text.front() == '$';
    const double number = number_of(is_argument ? text.substr(1) : text, position_of(token));
    if (is_argument && (number < 1 || number > 1e6)) {
      throw Fault(position_of(token), "there is no " + text + ": arguments count from $1");
    }
    push(is_argument ? Term::Kind::argument : Term::Kind::number, token, 0).number = number;
  }

  void add(Tree::MatrixContext* tree) {
    std::size_t total = 0;
    std::size_t width = 0;
    std::size_t in_row = 0;
    const antlr4::Token* row_start = nullptr;
    for (antlr4::tree::ParseTree* child : tree->children) {
      if (auto* entry = dynamic_cast<Tree::EntryContext*>(child)) {
        if (in_row++ == 0) row_start = entry->getStart();
        add(entry);
      } else if (in_row > 0) {
        if (width != 0 && in_row != width) {
          throw Fault(position_of(row_start),
                      fmt::format("this row has {} entries but the first has {}", in_row, width));
        }
        width = std::exchange(in_row, 0);
        total += width;
      }
    }
    if (total == 0) throw Fault(position_of(tree->getStart()), "a matrix needs at least one entry");
    push(Term::Kind::matrix, tree->getStart(), total).number = static_cast<double>(width);
  }

  void add(Tree::StringContext* tree) {
    const std::size_t pieces = tree->children.size() - 2;
    for (std::size_t i = 1; i <= pieces; ++i) {
      if (auto* insertion = dynamic_cast<Tree::InsertionContext*>(tree->children[i])) {
        add(insertion->expression());
        std::string& format = push(Term::Kind::format, insertion->getStart(), 1).text;
        for (antlr4::tree::TerminalNode* part : {insertion->NUMBER(), insertion->NAME()}) {
          if (part != nullptr) format += part->getText();
        }
        continue;
      }
      const std::string spelled = tree->children[i]->getText();
      std::string& text = push(Term::Kind::text, tree->getStart(), 0).text;
      for (std::size_t at = 0; at < spelled.size(); at += spelled[at] == '{' || spelled[at] == '}' ? 2 : 1) {
        text += spelled[at];
      }
    }
    if (pieces == 0) push(Term::Kind::text, tree->getStart(), 0);
    if (pieces > 1) push(Term::Kind::join, tree->getStart(), pieces);
  }
};

}  // namespace

Position position_of(const antlr4::Token* token) {
  return {static_cast<int>(token->getLine()), static_cast<int>(token->getCharPositionInLine()) + 1};
}

Word leading_name(const antlr4::Token* token) {
  const std::string text = token->getText();
  return {text.substr(0, std::min(text.find_first_of(" \t=':(["), text.find("\u00A0"))), position_of(token)};
}

Expression expression_of(Tree::ExpressionContext& tree) {
  Flattener flattener;
  flattener.add(&tree);
  return std::move(flattener.terms);
}

Expression expression_of(Tree::EntryContext& tree) {
  Flattener flattener;
  flattener.add(&tree);
  return std::move(flattener.terms);
}

Operand operand_of(Tree::OperandContext& tree) {
  Flattener flattener;
  Operand::Form form = Operand::Form::computed;
  if (tree.NAME() != nullptr) {
    form = Operand::Form::name;
    flattener.push(Term::Kind::name, tree.getStart(), 0, tree.getText());
  } else if (tree.WORD() != nullptr) {
    form = Operand::Form::word;
    flattener.push(Term::Kind::text, tree.getStart(), 0, tree.getText());
  } else if (Tree::LiteralContext* literal = tree.literal()) {
    if (literal->string() != nullptr || literal->ARGUMENT() != nullptr) form = Operand::Form::text;
    flattener.add(literal);
  } else if (tree.neighbour() != nullptr) {
    flattener.add(tree.neighbour());
  } else if (tree.group() != nullptr) {
    flattener.add(tree.group()->expression());
  } else {
    flattener.add_call(tree.getStart(), tree.expressions());
  }
  return {form, position_of(tree.getStart()), std::move(flattener.terms)};
}

}  // namespace cnum::syntax
