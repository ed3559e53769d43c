#include "vm/compiler/tem.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "backends/ir/minivm.h"
#include "grammar/parse.h"
#include "vm/values/names.h"
#include "vm/values/value.h"

namespace cnum::compiler {
namespace {

using syntax::Operand;
using syntax::Position;
using syntax::Term;
using syntax::Word;

constexpr char kEndOfText = '\x1A';  // Ctrl-Z, after which DOS editors left anything.
constexpr std::string_view kSpaces = " \t\f\v";

struct Unsupported {
  std::string_view prefix;  // Of the keywords.
  std::string_view kind;
};

constexpr std::array<Unsupported, 6> kUnsupported{{{"nonlin", "nonlinear"},
                                                   {"delay", "delayed"},
                                                   {"nrlayers", "layered"},
                                                   {"layer", "layered"},
                                                   {"label", "sequenced"},
                                                   {"loop", "sequenced"}}};

// A keyword, in lower case, and the numbers that follow it.
struct Part {
  Word keyword;
  syntax::Expression numbers;
};

struct Contents {
  std::vector<Word> words;
  std::vector<Word> comments;  // Each from its %.
};

bool is_digit(char character) { return character >= '0' && character <= '9'; }

void scan_line(std::string_view line, int number, Contents& contents) {
  constexpr std::string_view kWordEnds = " \t\f\v:%";
  const std::size_t first = line.find_first_not_of(kSpaces);
  for (std::size_t at = first; at < line.size(); at = line.find_first_not_of(kSpaces, at)) {
    const Position position{number, static_cast<int>(at) + 1};
    if (line[at] == '%') {
      contents.comments.push_back({std::string(line.substr(at)), position});
      return;
    }
    const std::string_view word = line.substr(at, line.find_first_of(kWordEnds, at + 1) - at);
    if (at == first && same_in_any_case(word, "comment")) return;
    contents.words.push_back({std::string(word), position});
    at = line.find_first_not_of(kSpaces, at + word.size());
    if (at < line.size() && line[at] == ':' && !parse_number(word)) ++at;
  }
}

Contents scan(std::string_view text) {
  Contents contents;
  int number = 1;
  // A lone CR ends a line too, or a comment would swallow the parts after it.
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    scan_line(text.substr(start, end - start), number, contents);
    if (text.substr(end).starts_with('\n')) ++number;
    start = end + 1;
  }
  return contents;
}

// Comes before all other checks, since such a file breaks their rules for a good reason.
void refuse_unsupported(const std::vector<Word>& words) {
  for (const Word& word : words) {
    const std::string keyword = syntax::lower_case(word.text);
    for (const auto& [prefix, kind] : kUnsupported) {
      if (!keyword.starts_with(prefix)) continue;
      throw syntax::Fault(
          word.position,
          fmt::format("'{}' makes this a {} template; only a single linear one can be included, so write it in "
                      "CDO instead",
                      word.text, kind));
    }
  }
}

std::vector<Part> parts_of(const std::vector<Word>& words) {
  const std::vector<std::string_view> keywords{"neighborhood", "feedback", "control", "current"};
  std::vector<Part> parts;
  for (const Word& word : words) {
    const std::string keyword = syntax::lower_case(word.text);
    const std::optional<double> number = parse_number(word.text);
    if (std::ranges::find(keywords, keyword) != keywords.end()) {
      parts.push_back({{keyword, word.position}});
    } else if (number && !parts.empty()) {
      parts.back().numbers.push_back({Term::Kind::number, word.position, 0, *number});
    } else {
      throw syntax::Fault(
          word.position, fmt::format("expected {}a keyword ({}), but found '{}'{}", parts.empty() ? "" : "a number or ",
                                     fmt::join(keywords, ", "), word.text, suggestion(keyword, keywords)));
    }
  }
  return parts;
}

const Term& only_number(const Part& part) {
  if (part.numbers.size() == 1) return part.numbers.front();
  throw syntax::Fault(part.keyword.position,
                      fmt::format("{} takes 1 number, but has {}", part.keyword.text, part.numbers.size()));
}

bool is_neighborhood(const Part& part) { return part.keyword.text == "neighborhood"; }

int radius_of(const Part& part) {
  const Term& radius = only_number(part);
  if (radius.number < 0 || radius.number > minivm::kMaxMargin || radius.number != std::floor(radius.number)) {
    throw syntax::Fault(radius.position, fmt::format("neighborhood must be a whole number from 0 to {}, but is {}",
                                                     minivm::kMaxMargin, radius.number));
  }
  return static_cast<int>(radius.number);
}

syntax::Expression matrix_of(const Part& part, int radius) {
  const int side = 2 * radius + 1;
  const int size = side * side;
  if (std::ssize(part.numbers) != size) {
    throw syntax::Fault(part.keyword.position, fmt::format("{} has {} numbers, but neighborhood {} takes {}",
                                                           part.keyword.text, part.numbers.size(), radius, size));
  }
  syntax::Expression terms = part.numbers;
  terms.push_back({Term::Kind::matrix, part.keyword.position, size, static_cast<double>(side)});
  return terms;
}

void add_option(syntax::Statement& gene, const std::string& name, const Word& origin, syntax::Expression terms) {
  for (const syntax::Option& earlier : gene.options) {
    if (earlier.name.text != name) continue;
    throw syntax::Fault(origin.position, fmt::format("{} is given twice; the first is on line {}", origin.text,
                                                     earlier.name.position.line));
  }
  gene.options.push_back({{name, origin.position}, {Operand::Form::computed, origin.position, std::move(terms)}});
}

void add_parts(syntax::Statement& gene, const std::vector<Part>& parts) {
  // The first neighborhood also holds for any matrix above it.
  const auto first = std::ranges::find_if(parts, is_neighborhood);
  int radius = first == parts.end() ? 1 : radius_of(*first);
  for (const Part& part : parts) {
    if (is_neighborhood(part)) {
      radius = radius_of(part);
    } else if (part.keyword.text == "current") {
      add_option(gene, "z", part.keyword, {only_number(part)});
    } else {
      add_option(gene, part.keyword.text == "feedback" ? "A" : "B", part.keyword, matrix_of(part, radius));
    }
  }
}

// `value` is in lower case, without spaces.
Term boundary_of(std::string_view value, Position position) {
  constexpr std::string_view kFixed = "fixed(";
  if (value == "zero-flux" || value == "zeroflux") return {Term::Kind::text, position, 0, 0, "zeroflux"};
  if (value == "periodic") return {Term::Kind::text, position, 0, 0, "periodic"};
  if (value == "-" || value.starts_with("arbitrary") || value == "indifferent") return {Term::Kind::number, position};
  if (value.starts_with(kFixed) && value.ends_with(')')) {
    const std::optional<double> number = parse_number(value.substr(kFixed.size(), value.size() - kFixed.size() - 1));
    if (number) return {Term::Kind::number, position, 0, *number};
  }
  throw syntax::Fault(position,
                      fmt::format("the boundary must be Fixed(NUMBER), Zero-flux or Periodic, but is '{}'", value));
}

void add_settings(syntax::Statement& gene, const Word& comment) {
  constexpr std::string_view kBoundary = "boundary:";
  std::string text = syntax::lower_case(comment.text);
  std::erase_if(text, [](char character) { return character == '%' || kSpaces.find(character) != kSpaces.npos; });
  if (text.starts_with("cnnmodel:") && text.find("dt-cnn") != text.npos) {
    add_option(gene, "dt", {"CNNModel", comment.position}, {{Term::Kind::number, comment.position, 0, 1}});
  }
  if (const std::size_t at = text.find(kBoundary); text.starts_with("setting") && at != text.npos) {
    std::string value = text.substr(at + kBoundary.size());
    value.erase(std::min(value.find_first_of(",;"), value.size()));
    if (value.ends_with('.')) value.pop_back();
    add_option(gene, "boundary", {"Boundary", comment.position}, {boundary_of(value, comment.position)});
  }
}

std::string gene_name(const std::filesystem::path& path) {
  std::string name;
  for (const char byte : path.stem().string()) {
    const bool continues_character = (byte & 0xC0) == 0x80;
    const bool is_letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
    if (!continues_character) name += is_letter || is_digit(byte) ? byte : '_';
  }
  const bool is_keyword = std::ranges::find(syntax::kKeywords, syntax::lower_case(name)) != syntax::kKeywords.end();
  return name.empty() || is_digit(name.front()) || is_keyword ? "_" + name : name;
}

}  // namespace

bool is_tem_file(const std::filesystem::path& path) { return same_in_any_case(path.extension().string(), ".tem"); }

syntax::Block parse_tem(std::string_view text, const std::filesystem::path& path) {
  const Contents contents = scan(text.substr(0, text.find(kEndOfText)));
  refuse_unsupported(contents.words);
  syntax::Statement gene{.kind = syntax::Statement::Kind::gene, .name = {gene_name(path)}};
  add_parts(gene, parts_of(contents.words));
  if (gene.options.empty())
    throw syntax::Fault({}, "there is no template here: it has no feedback, control or current");
  for (const Word& comment : contents.comments) add_settings(gene, comment);

  syntax::Block script{.end_line = 1};
  script.statements.push_back(std::move(gene));
  return script;
}

}  // namespace cnum::compiler
