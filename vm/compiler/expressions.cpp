#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "grammar/parse.h"
#include "vm/compiler/compilation.h"
#include "vm/compiler/function_advice.h"
#include "vm/instructions/fitting.h"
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

  Traits compile(const syntax::Expression& terms) {
    append(scope_, terms);
    refuse_marks(stack_);
    return stack_.back().traits;
  }

  void check(const Definition& function) {
    const syntax::Statement& statement = *function.statement;
    stack_.resize(statement.operands.size());
    expand(scope_, statement.position, function);
  }

 private:
  // What is known of a value on the stack.
  struct Slot {
    const Term* mark = nullptr;  // An a[] in it that no stencil has taken yet.
    Traits traits;
    std::optional<int> constant;
    const Term* name = nullptr;  // If it is just that register.
  };
  using Slots = std::span<const Slot>;

  // A `function` is compiled into each call. Its operands stay on the stack meanwhile, from `first` on.
  struct Expansion {
    const syntax::Statement* function;
    std::size_t first;
  };

  static Slot joined(Slots operands) {
    Slot all;
    for (const auto& [mark, traits, constant, name] : operands) {
      if (all.mark == nullptr) all.mark = mark;
      all.traits = {all.traits.evolves || traits.evolves, all.traits.is_noisy || traits.is_noisy};
    }
    return all;
  }

  void refuse_marks(Slots slots) const {
    if (const Term* mark = joined(slots).mark) {
      scope_.fail(mark->position,
                  "an empty [] marks the neighbour only in the cell-by-cell expression e of stencil(M, e)");
    }
  }

  void append(const Scope& scope, const syntax::Expression& terms) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Term& term = terms[i];
      if (term.kind == Term::Kind::duplicate || term.kind == Term::Kind::swap || term.kind == Term::Kind::drop) {
        shuffle(term);
        continue;
      }
      Slot result;
      if (std::optional<Value> literal = literal_ending_at(terms, i)) {
        // A matrix of plain numbers takes the place of its entries.
        scope.out.routine().code.resize(scope.out.next_address() - term.count);
        compilation_.program.constants.resize(compilation_.program.constants.size() - term.count);
        result.constant = compilation_.add_constant(*std::move(literal));
        scope.emit(term.position, Op::constant, *result.constant);
      } else {
        result = term.kind == Term::Kind::call   ? call(scope, term)
                 : term.kind == Term::Kind::name ? name(scope, term)
                                                 : other(scope, term);
      }
      stack_.resize(stack_.size() - term.count);
      stack_.push_back(result);
    }
  }

  void shuffle(const Term& term) {
    if (term.kind == Term::Kind::duplicate) stack_.push_back(stack_.back());
    if (term.kind == Term::Kind::swap) std::swap(stack_.end()[-1], stack_.end()[-2]);
    if (term.kind == Term::Kind::drop) stack_.pop_back();
    scope_.emit(term.position, term.kind == Term::Kind::duplicate ? Op::duplicate
                               : term.kind == Term::Kind::swap    ? Op::swap
                                                                  : Op::drop);
  }

  Slot name(const Scope& scope, const Term& term) {
    std::vector<std::string_view> known;
    for (std::size_t i = 0; !expansions_.empty() && i < expansions_.back().function->operands.size(); ++i) {
      known.push_back(expansions_.back().function->operands[i].terms[0].text);
      if (known.back() != term.text) continue;
      scope.emit(term.position, Op::pick, static_cast<int>(stack_.size() - 1 - expansions_.back().first - i));
      return stack_[expansions_.back().first + i];
    }
    const bool has_state = scope.timed != nullptr && scope.timed->has_state;
    const bool is_unknown = expansions_.empty() ? has_state && !scope.out.has_register(term.text)
                                                : !compilation_.parameters.contains(term.text);
    if (is_unknown && term.text == kPi) {
      scope.emit(term.position, Op::constant, compilation_.add_constant(Number{std::numbers::pi}));
    } else if (is_unknown && !expansions_.empty()) {
      known.insert(known.end(), compilation_.parameters.begin(), compilation_.parameters.end());
      scope.fail(term.position, fmt::format("'{}' is no operand of {} and no param{}", term.text,
                                            expansions_.back().function->name.text, suggestion(term.text, known)));
    } else {
      scope.load(term.text, term.position);
    }
    const bool has_traits = has_state && expansions_.empty() && scope.timed->names.contains(term.text);
    return {.traits = has_traits ? scope.timed->names.at(term.text) : Traits(), .name = &term};
  }

  // In equations, fails unless the value may fit the parameter, which takes no image that evolves.
  void check_operand(const Scope& scope, const Term& term, const Slot& operand, const Parameter& parameter) const {
    if (scope.timed == nullptr) return;
    if (operand.constant)
      check_literal(scope, term.position, parameter, compilation_.program.constants[*operand.constant]);
    if (operand.traits.evolves)
      scope.fail(term.position,
                 fmt::format("{} must stay the same through the run, but this one evolves", parameter.name));
  }

  Slot other(const Scope& scope, const Term& term) {
    const Slots operands = std::span(stack_).last(term.count);
    Slot result = joined(operands);
    if (term.kind == Term::Kind::operation) {
      const minivm::CellFunction* function = minivm::cell_function_spelt(term.text, term.count);
      scope.emit(term.position, Op::apply, static_cast<int>(function->opcode));
      return result;
    }
    refuse_marks(operands);
    if (term.kind == Term::Kind::argument) {
      scope.emit(term.position, Op::argument, static_cast<int>(term.number));
    } else if (term.kind == Term::Kind::neighbour) {
      for (const Slot& offset : operands.subspan(1)) check_operand(scope, term, offset, offset_parameter());
      scope.emit(term.position, term.count == 1 ? Op::mark : Op::neighbour);
      if (term.count == 1) result.mark = &term;
    } else if (term.kind == Term::Kind::matrix) {
      for (const Slot& entry : operands) check_operand(scope, term, entry, {"an entry of a matrix"});
      const auto width = static_cast<int>(term.number);
      scope.emit(term.position, Op::matrix, term.count / width, width);
    } else if (term.kind == Term::Kind::format) {
      const Format format = format_of(scope, term);
      scope.emit(term.position, format.has_exponent ? Op::scientific : Op::format, format.width, format.decimals);
    } else {
      scope.emit(term.position, Op::join, term.count);
    }
    return result;
  }

  static Format format_of(const Scope& scope, const Term& term) {
    if (term.text.empty()) return {};
    std::string_view text = term.text;
    const std::size_t point = std::min(text.find('.'), text.size());
    if (point < text.size() && (text.ends_with('e') || text.ends_with('f'))) text.remove_suffix(1);
    const std::optional<double> width = point == 0 ? 0 : parse_number(text.substr(0, point));
    const std::optional<double> decimals = point == text.size() ? -1 : parse_number(text.substr(point + 1));
    if (!width || !decimals || *width > 99 || *decimals > 99 || text.find_first_of("eE") != std::string_view::npos) {
      scope.fail(term.position,
                 "a format is a width, .decimals or both, each below 100, as in {n:04}, {x:8.2} or {x:.3e}");
    }
    return {static_cast<int>(text.starts_with('0') ? -*width : *width), static_cast<int>(*decimals),
            term.text.ends_with('e')};
  }

  [[noreturn]] void refuse_unknown(const Scope& scope, const Term& term) const {
    if (const Definition* definition = compilation_.definitions.anywhere(term.text)) {
      scope.fail(term.position, fmt::format("'{}' is no function; it is called on a line of its own: {}", term.text,
                                            usage_of(*definition->statement)));
    }
    std::vector<std::string_view> names = compilation_.functions.names();
    const bool is_out_of_sight = std::ranges::count(names, term.text) > 0;
    for (const Function& known : functions()) names.push_back(known.name);
    scope.fail(term.position, fmt::format("there is no function called '{}'{}", term.text,
                                          is_out_of_sight ? " here; one in a proc or a branch holds only there"
                                                          : function_advice(term.text, names)));
  }

  [[noreturn]] static void refuse_count(const Scope& scope, const Term& term, const std::string& expected) {
    scope.fail(term.position,
               fmt::format("found {} operand{} but expected {}", term.count, term.count == 1 ? "" : "s", expected));
  }

  Slot call(const Scope& scope, const Term& term) {
    const Definition* own = compilation_.functions.find({term.text, term.position}, scope.file);
    const Function* built_in = own == nullptr ? find_function(term.text) : nullptr;
    if (built_in != nullptr) return call(scope, term, *built_in);
    if (own == nullptr) own = compilation_.functions.anywhere(term.text);
    if (own == nullptr) refuse_unknown(scope, term);
    if (term.count != std::ssize(own->statement->operands)) refuse_count(scope, term, usage_of(*own->statement));
    return expand(scope, term.position, *own);
  }

  Slot expand(const Scope& scope, syntax::Position position, const Definition& definition) {
    constexpr std::size_t kMostTerms = 4'000'000;
    const syntax::Statement& function = *definition.statement;
    if (std::ranges::count(expansions_, &function, &Expansion::function) > 0) {
      scope.fail(position,
                 fmt::format("the function {} calls itself, which only a proc can; or give the two different names",
                             function.name.text));
    }
    if (expansions_.size() >= syntax::kMaxNesting)
      scope.fail(position, fmt::format("functions are nested too deeply: the limit is {} levels", syntax::kMaxNesting));
    if ((compilation_.inlined_terms += function.expression.size()) > kMostTerms)
      scope.fail(position, fmt::format("written out, the calls of functions are too long: the limit is {} operations",
                                       kMostTerms));
    expansions_.push_back({&function, stack_.size() - function.operands.size()});
    append({scope.out, compilation_.script(), definition.file, scope.timed}, function.expression);
    expansions_.pop_back();
    if (!function.operands.empty()) scope.emit(position, Op::slide, static_cast<int>(function.operands.size()));
    const Slot result = stack_.back();
    stack_.pop_back();
    return result;
  }

  void check_timing(const Scope& scope, const Term& term, const Function& function, Slots operands) const {
    if (function.kind == Function::Kind::whole && joined(operands).traits.evolves) {
      scope.fail(term.position, fmt::format("what evolves can be read only cell by cell, not as a whole image by {}()",
                                            function.name));
    }
    if (function.kind < Function::Kind::time) return;
    if (scope.timed == nullptr || (function.kind != Function::Kind::time && !scope.timed->has_state)) {
      scope.fail(term.position,
                 fmt::format("{}() has a value only in the equations of dynamics{}", function.name,
                             function.kind == Function::Kind::time    ? ", or in an operand of their call"
                             : function.kind == Function::Kind::noise ? "; elsewhere normal() gives normal numbers"
                                                                      : ""));
    }
    if (function.kind != Function::Kind::delay) return;
    check_operand(scope, term, operands[1], lag_parameter());
    if (operands[0].traits.is_noisy)
      scope.fail(term.position, "noise() cannot be delayed; let it drive a layer, and delay that");
  }

  Slot gradient(const Scope& scope, const Term& term, const Slot& operand) {
    if (operand.name == nullptr || !expansions_.empty() || (scope.timed != nullptr && scope.timed->has_state)) {
      scope.fail(term.position,
                 "grad() takes the name of a register that a fit changes; for a slope across an image, write (a[0,1] - "
                 "a[0,-1]) / 2");
    }
    scope.out.routine().code.pop_back();  // The register's own load.
    scope.load(gradient_register(operand.name->text), term.position);
    return {};
  }

  Slot call(const Scope& scope, const Term& term, const Function& function) {
    if (term.count < function.least_operands || term.count > function.most_operands) {
      const bool has_whole_form = term.count == 1 && function.most_operands > 4;
      refuse_count(scope, term,
                   fmt::format("{}({}){}", function.name, function.operands,
                               has_whole_form ? fmt::format("; for a whole image, use {}val", function.name) : ""));
    }
    const Slots operands = std::span(stack_).last(term.count);
    if (function.name == "grad") return gradient(scope, term, operands[0]);
    check_timing(scope, term, function, operands);
    Slot result = joined(operands);
    if (function.kind == Function::Kind::size) result.traits = {};
    result.traits.evolves |= function.kind == Function::Kind::time || function.kind == Function::Kind::noise;
    result.traits.is_noisy |= function.kind == Function::Kind::noise;
    if (function.evaluate == nullptr) {
      for (int applied = function.least_operands; applied <= term.count; ++applied)
        scope.emit(term.position, Op::apply, static_cast<int>(function.opcode));
      return result;
    }
    if (function.name == "stencil") check_operand(scope, term, operands[0], stencil_parameter());
    if (function.name == "stencil" && operands[1].mark != nullptr) {
      refuse_marks(operands.first(1));
      scope.emit(term.position, Op::stencil_of_marks);
      return {.traits = result.traits};
    }
    if (function.kind != Function::Kind::cellwise) refuse_marks(operands);
    scope.emit(term.position, Op::function, static_cast<int>(&function - functions().data()), term.count);
    return result;
  }

  Compilation& compilation_;
  const Scope& scope_;
  std::vector<Slot> stack_;
  std::vector<Expansion> expansions_;
};

}  // namespace

Traits compile_expression(Compilation& compilation, const Scope& scope, const syntax::Expression& expression) {
  return ExpressionCompiler(compilation, scope).compile(expression);
}

void check_function(Compilation& compilation, const Definition& function) {
  Routine unused;
  Emitter scratch(unused);
  const TimedPlace anywhere{.has_state = true};
  const Scope scope{scratch, scratch, function.file, &anywhere};
  std::vector<const syntax::Operand*> operands;
  for (const syntax::Operand& operand : function.statement->operands) operands.push_back(&operand);
  declare_operands(scope, operands);
  ExpressionCompiler(compilation, scope).check(function);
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
  if (operand.form == Form::word && parameter.type != Type::file && parameter.type != Type::table) {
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
  if (!constant) {
    compile_expression(compilation, scope, operand.terms);
    return;
  }
  check_literal(scope, operand.position, parameter, compilation.program.constants[*constant]);
  scope.emit(operand.position, Op::constant, *constant);
}

}  // namespace cnum::compiler
