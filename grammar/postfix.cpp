#include "grammar/postfix.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace cnum::syntax {
namespace {

// The names of the variables as they lie around the cell, which is both $0 and $1.
constexpr std::string_view kSpiral =
    "defgh"
    "c345i"
    "b216j"
    "a987k"
    "ponml";
constexpr int kSpiralWidth = 5;

struct Operator {
  char symbol;
  Term::Kind kind;
  std::string_view text;
  int takes;
  int gives;
};

constexpr std::array kOperators{
    Operator{'+', Term::Kind::operation, "+", 2, 1},  Operator{'-', Term::Kind::operation, "-", 2, 1},
    Operator{'*', Term::Kind::operation, "*", 2, 1},  Operator{'/', Term::Kind::operation, "/", 2, 1},
    Operator{'>', Term::Kind::operation, ">", 2, 1},  Operator{'<', Term::Kind::operation, "<", 2, 1},
    Operator{'=', Term::Kind::operation, "==", 2, 1}, Operator{'_', Term::Kind::operation, "-", 1, 1},
    Operator{'|', Term::Kind::call, "abs", 1, 1},     Operator{'\\', Term::Kind::swap, "", 2, 2},
    Operator{'%', Term::Kind::drop, "", 1, 0},        Operator{'"', Term::Kind::duplicate, "", 1, 2},
};

class PostfixParser {
 public:
  PostfixParser(std::string_view text, Position start) : rest_(text), here_(start) {}

  Expression parse() {
    while (!rest_.empty()) {
      const char first = rest_.front();
      if (first == '\n') {
        rest_.remove_prefix(1);
        here_ = {here_.line + 1, 1};
      } else if (first == ' ' || first == '\t' || first == '\r') {
        skip(1);
      } else if (first == '$') {
        variable();
      } else if (first == '.' || (first >= '0' && first <= '9')) {
        literal();
      } else {
        operation(first);
      }
    }
    if (!terms_.empty() && depth_ != 1) {
      throw Fault(here_, fmt::format("the stack must end with one value, but has {}", depth_));
    }
    return std::move(terms_);
  }

 private:
  void skip(std::size_t characters) {
    rest_.remove_prefix(characters);
    here_.column += static_cast<int>(characters);
  }

  void variable() {
    const char name = rest_.size() > 1 ? rest_[1] : ' ';
    const std::size_t place = kSpiral.find(name == '0' ? '1' : name);
    if (place == std::string_view::npos) throw Fault(here_, "a variable is $0 to $9, or $a to $p");
    const int down = static_cast<int>(place) / kSpiralWidth - kSpiralWidth / 2;
    const int right = static_cast<int>(place) % kSpiralWidth - kSpiralWidth / 2;
    terms_.push_back({.kind = Term::Kind::name, .position = here_, .text = "x"});
    if (down != 0 || right != 0) {
      terms_.push_back({.position = here_, .number = static_cast<double>(down)});
      terms_.push_back({.position = here_, .number = static_cast<double>(right)});
      terms_.push_back({.kind = Term::Kind::neighbour, .position = here_, .count = 3});
    }
    ++depth_;
    skip(2);
  }

  void literal() {
    const std::size_t length = std::min(rest_.find_first_not_of("0123456789.eE+-"), rest_.size());
    if (length == rest_.size() || rest_[length] != ';') {
      throw Fault(here_, "a number in a postfix function ends with ';', as in 0.5;");
    }
    terms_.push_back({.position = here_, .number = number_of(rest_.substr(0, length), here_)});
    ++depth_;
    skip(length + 1);
  }

  void operation(char symbol) {
    const auto* found = std::ranges::find(kOperators, symbol, &Operator::symbol);
    if (found == kOperators.end()) {
      throw Fault(here_,
                  "expected a $variable, a number with its ';', or one of + - * / | _ > < = \\ % \"; an infix output "
                  "function starts with y =");
    }
    if (depth_ < found->takes) {
      throw Fault(here_, fmt::format("'{}' takes {} from the stack, which has {}", symbol, found->takes, depth_));
    }
    terms_.push_back({found->kind, here_, found->takes, 0, std::string(found->text)});
    depth_ += found->gives - found->takes;
    skip(1);
  }

  std::string_view rest_;
  Position here_;
  int depth_ = 0;
  Expression terms_;
};

}  // namespace

Expression parse_postfix(std::string_view text, Position start) { return PostfixParser(text, start).parse(); }

double number_of(std::string_view text, Position position) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error == std::errc::result_out_of_range)
    throw Fault(position, fmt::format("{} is out of a number's range", text));
  if (error != std::errc() || end != digits.end()) throw Fault(position, fmt::format("'{}' is not a number", text));
  return number;
}

}  // namespace cnum::syntax
