#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "vm/compiler/compilation.h"
#include "vm/instructions/functions.h"
#include "vm/values/names.h"
#include "vm/values/printing.h"

namespace cnum::compiler {
namespace {

using syntax::Term;

// The value of the literal that ends with terms[last], if one does.
std::optional<Value> literal_ending_at(const syntax::Expression& terms, std::size_t last) {
  const Term& term = terms[last];
  if (term.kind == Term::Kind::number) return Number{term.number};
  if (term.kind == Term::Kind::text) return Text{term.text};
  if (term.kind != Term::Kind::matrix) return std::nullopt;
  const auto width = static_cast<Index>(term.number);
  Matrix matrix{term.count / width, width, {}};
  for (const Term& entry : std::span(terms).subspan(last - term.count, term.count)) {
    if (entry.kind != Term::Kind::number) return std::nullopt;
    matrix.entries.push_back(entry.number);
  }
  return std::make_shared<const Matrix>(std::move(matrix));
}

// The constant that the whole expression is, if it is one. Every call of a `def` shares its constants.
std::optional<int> literal_constant(Compilation& compilation, const syntax::Expression& expression) {
  if (const auto known = compilation.literals.find(&expression); known != compilation.literals.end())
    return known->second;
  std::optional<Value> literal = literal_ending_at(expression, expression.size() - 1);
  if (!literal) return std::nullopt;
  return compilation.literals[&expression] = compilation.add_constant(*std::move(literal));
}

class ExpressionCompiler {
 public:
  ExpressionCompiler(Compilation& compilation, const Scope& scope) : compilation_(compilation), scope_(scope) {}

  void compile(const syntax::Expression& terms) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Term& term = terms[i];
      if (term.kind == Term::Kind::duplicate || term.kind == Term::Kind::swap || term.kind == Term::Kind::drop) {
        shuffle(term);
        continue;
      }
      const std::span<const Term* const> operands = std::span(marks_).last(term.count);
      const Term* mark = nullptr;
      if (std::optional<Value> literal = literal_ending_at(terms, i)) {
        // A matrix of plain numbers takes the place of its entries.
        scope_.out.routine().code.resize(scope_.out.next_address() - term.count);
        compilation_.program.constants.resize(compilation_.program.constants.size() - term.count);
        scope_.emit(term.position, Op::constant, compilation_.add_constant(*std::move(literal)));
      } else {
        mark = compile(term, operands);
      }
      marks_.resize(marks_.size() - term.count);
      marks_.push_back(mark);
    }
    refuse_marks(marks_);
  }

 private:
  using Marks = std::span<const Term* const>;

  static const Term* first_of(Marks marks) {
    const auto found = std::ranges::find_if(marks, [](const Term* mark) { return mark != nullptr; });
    return found != marks.end() ? *found : nullptr;
  }

  void refuse_marks(Marks marks) const {
    if (const Term* mark = first_of(marks)) {
      scope_.fail(mark->position,
                  "an empty [] marks the neighbour only in the cell-by-cell expression e of stencil(M, e)");
    }
  }

  void shuffle(const Term& term) {
    if (term.kind == Term::Kind::duplicate) marks_.push_back(nullptr);
    if (term.kind == Term::Kind::drop) marks_.pop_back();
    scope_.emit(term.position, term.kind == Term::Kind::duplicate ? Op::duplicate
                               : term.kind == Term::Kind::swap    ? Op::swap
                                                                  : Op::drop);
  }

  // Returns a mark that the result still holds.
  const Term* compile(const Term& term, Marks operands) {
    if (term.kind == Term::Kind::call) return call(term, operands);
    if (term.kind == Term::Kind::operation) {
      const auto* function = std::ranges::find_if(minivm::kCellFunctions, [&](const minivm::CellFunction& candidate) {
        return candidate.spelling == term.text && candidate.operands == term.count;
      });
      scope_.emit(term.position, Op::apply, static_cast<int>(function->opcode));
      return first_of(operands);
    }
    refuse_marks(operands);
    if (term.kind == Term::Kind::name) {
      scope_.load(term.text, term.position);
    } else if (term.kind == Term::Kind::argument) {
      scope_.emit(term.position, Op::argument, static_cast<int>(term.number));
    } else if (term.kind == Term::Kind::neighbour) {
      scope_.emit(term.position, term.count == 1 ? Op::mark : Op::neighbour);
      if (term.count == 1) return &term;
    } else if (term.kind == Term::Kind::matrix) {
      const auto width = static_cast<int>(term.number);
      scope_.emit(term.position, Op::matrix, term.count / width, width);
    } else if (term.kind == Term::Kind::format) {
      const Format format = format_of(term);
      scope_.emit(term.position, Op::format, format.width, format.decimals);
    } else {
      scope_.emit(term.position, Op::join, term.count);
    }
    return nullptr;
  }

  Format format_of(const Term& term) const {
    if (term.text.empty()) return {};
    const std::string_view text = term.text;
    const std::size_t point = std::min(text.find('.'), text.size());
    const std::optional<double> width = point == 0 ? 0 : parse_number(text.substr(0, point));
    const std::optional<double> decimals = point == text.size() ? -1 : parse_number(text.substr(point + 1));
    if (!width || !decimals || *width > 99 || *decimals > 99 || text.find_first_of("eE") != std::string_view::npos) {
      scope_.fail(term.position, "a format is a width, .decimals or both, each below 100, as in {n:04} or {x:8.2}");
    }
    return {static_cast<int>(text.starts_with('0') ? -*width : *width), static_cast<int>(*decimals)};
  }

  const Function& function_of(const Term& term) const {
    const Function* function = find_function(term.text);
    if (function == nullptr) {
      if (const Definition* definition = compilation_.definitions.anywhere(term.text)) {
        scope_.fail(term.position, fmt::format("'{}' is no function; it is called on a line of its own: {}", term.text,
                                               usage_of(*definition->statement)));
      }
      std::vector<std::string_view> names;
      for (const Function& known : functions()) names.push_back(known.name);
      scope_.fail(term.position,
                  fmt::format("there is no function called '{}'{}", term.text, suggestion(term.text, names)));
    }
    if (term.count < function->least_operands || term.count > function->most_operands) {
      const bool has_whole_form = term.count == 1 && function->most_operands > 4;
      scope_.fail(term.position,
                  fmt::format("found {} operand{} but expected {}({}){}", term.count, term.count == 1 ? "" : "s",
                              function->name, function->operands,
                              has_whole_form ? fmt::format("; for a whole image, use {}val", function->name) : ""));
    }
    return *function;
  }

  const Term* call(const Term& term, Marks operands) {
    const Function& function = function_of(term);
    if (function.evaluate == nullptr) {
      for (int applied = function.least_operands; applied <= term.count; ++applied) {
        scope_.emit(term.position, Op::apply, static_cast<int>(function.opcode));
      }
      return first_of(operands);
    }
    if (function.name == "stencil" && operands[1] != nullptr) {
      refuse_marks(operands.first(1));
      scope_.emit(term.position, Op::stencil_of_marks);
    } else {
      refuse_marks(operands);
      scope_.emit(term.position, Op::function, static_cast<int>(&function - functions().data()), term.count);
    }
    return nullptr;
  }

  Compilation& compilation_;
  const Scope& scope_;
  std::vector<const Term*> marks_;  // For each value on the stack, an a[] in it that no stencil has taken yet.
};

}  // namespace

void compile_expression(Compilation& compilation, const Scope& scope, const syntax::Expression& expression) {
  ExpressionCompiler(compilation, scope).compile(expression);
}

void check_literal(const Scope& scope, syntax::Position position, const Parameter& parameter, const Value& value) {
  try {
    check_value(parameter, value);
  } catch (const Error& error) {
    scope.fail(position, error.what());
  }
}

void compile_operand(Compilation& compilation, const Scope& scope, const syntax::Operand& operand,
                     const Parameter& parameter) {
  using Form = syntax::Operand::Form;
  const std::string& text = operand.terms.front().text;
  if (parameter.type == Type::label && (operand.form == Form::name || operand.form == Form::word)) {
    scope.emit(operand.position, Op::constant, compilation.add_constant(Text{text}));
    return;
  }
  if (operand.form == Form::word && parameter.type != Type::file) {
    const bool looks_like_file =
        std::filesystem::path(text).has_extension() && std::isalpha(static_cast<unsigned char>(text.back())) != 0;
    scope.fail(operand.position, fmt::format("found '{}' but expected {}; {}", text, expectation(parameter),
                                             looks_like_file ? "a file is read with INPUT"
                                                             : "an expression goes in ( ), and a string in quotes"));
  }
  if (operand.form == Form::name) {
    if (const std::optional<std::string_view> word = word_for(parameter, text)) {
      scope.emit(operand.position, Op::constant, compilation.add_constant(Text{std::string(*word)}));
    } else {
      const int address = scope.load(text, operand.position);
      if (!parameter.words.empty() || parameter.type == Type::file) scope.out.word_places[address] = &parameter;
    }
    return;
  }
  const std::optional<int> constant = literal_constant(compilation, operand.terms);
  if (!constant) return compile_expression(compilation, scope, operand.terms);
  check_literal(scope, operand.position, parameter, compilation.program.constants[*constant]);
  scope.emit(operand.position, Op::constant, *constant);
}

}  // namespace cnum::compiler
