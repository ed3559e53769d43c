#include "vm/instructions/tem_file.h"

#include <fmt/format.h>

#include <cmath>

#include "backends/ir/minivm.h"
#include "vm/values/names.h"
#include "vm/values/value.h"

namespace cnum::tem {
namespace {

using syntax::Fault;
using syntax::Position;
using syntax::Word;

constexpr char kEndOfText = '\x1A';  // Ctrl-Z, after which DOS editors left anything.
constexpr std::string_view kSpaces = " \t\f\v";
constexpr int kMostLayers = 1000;
constexpr std::size_t kMostParts = 100'000;  // Over all stages.

const std::vector<std::string_view>& keywords() {
  static const std::vector<std::string_view> all{"neighborhood",
                                                 "feedback",
                                                 "control",
                                                 "current",
                                                 "nonlin_feedback",
                                                 "nonlin_control",
                                                 "nonlin_d",
                                                 "delay",
                                                 "delayed_feedback",
                                                 "delayed_control",
                                                 "nrlayers",
                                                 "layer",
                                                 "template",
                                                 "new",
                                                 "label",
                                                 "loop"};
  return all;
}

struct Contents {
  std::vector<std::vector<Word>> lines;
  std::vector<Word> comments;  // Each from its %.
};

std::string lowered(std::string text) {
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return text;
}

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
    if (at == first) contents.lines.emplace_back();
    contents.lines.back().push_back({std::string(word), position});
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

// A keyword or a function's letter, in lower case, and the words that follow it.
struct Clause {
  Word keyword;
  std::vector<Word> words;

  bool is_function() const { return keyword.text.size() == 1; }
  bool has_matrix() const {
    return keyword.text.ends_with("feedback") || keyword.text.ends_with("control") || keyword.text == "nonlin_d";
  }
  std::size_t operands() const { return keyword.text == "new" ? 0 : keyword.text == "loop" ? 2 : 1; }
};

bool is_letter(std::string_view word) {
  return word.size() == 1 && lowered(std::string(word)) >= "a" && lowered(std::string(word)) <= "z";
}

// A row of `nonlin_d` may start with a letter too, but holds no number other than 0.
bool defines_function(const std::vector<Word>& line, const Clause* open) {
  const auto is_not_zero = [](const Word& word) { return parse_number(word.text).value_or(0) != 0; };
  return open != nullptr && is_letter(line.front().text) &&
         (open->keyword.text != "nonlin_d" || std::ranges::any_of(line, is_not_zero));
}

[[noreturn]] void refuse_word(const Word& word, std::string_view expected) {
  const std::string hint = suggestion(lowered(word.text), keywords());
  throw Fault(word.position,
              fmt::format("expected {}a keyword{}, but found '{}'{}", expected,
                          hint.empty() ? " such as neighborhood, feedback, control or current" : "", word.text, hint));
}

std::vector<Clause> clauses_of(const std::vector<std::vector<Word>>& lines) {
  std::vector<Clause> clauses;
  for (const std::vector<Word>& line : lines) {
    const bool is_function = defines_function(line, clauses.empty() ? nullptr : &clauses.back());
    for (const Word& word : line) {
      const std::string lower = lowered(word.text);
      if ((is_function && &word == line.data()) || std::ranges::count(keywords(), lower) > 0) {
        clauses.push_back({{lower, word.position}});
        continue;
      }
      if (clauses.empty()) refuse_word(word, "");
      Clause& open = clauses.back();
      const bool is_complete = !open.has_matrix() && !open.is_function() && open.words.size() >= open.operands();
      const bool is_remark = word.text == "-" || is_letter(word.text.substr(0, 1));  // As in: LAYER 1 - cones.
      if (is_complete && is_remark && &word != line.data()) break;
      open.words.push_back(word);
    }
  }
  return clauses;
}

double number_of(const Word& word) {
  const std::optional<double> number = parse_number(word.text);
  if (!number) refuse_word(word, "a number or ");
  return *number;
}

int whole_of(const Word& word, std::string_view name, int least, int most) {
  const double number = number_of(word);
  if (number >= least && number <= most && number == std::floor(number)) return static_cast<int>(number);
  throw Fault(word.position,
              fmt::format("{} must be a whole number from {} to {}, but is {}", name, least, most, number));
}

double time_of(const Clause& clause) {
  const double time = number_of(clause.words[0]);
  if (time > 0) return time;
  throw Fault(clause.words[0].position, fmt::format("{} takes a time above 0, but has {}", clause.keyword.text, time));
}

Function function_of(const Clause& clause) {
  const std::vector<Word>& words = clause.words;
  if (words.size() < 2) throw Fault(clause.keyword.position, "a function is written: LETTER MODE N x1 y1 ... xN yN");
  Function function{whole_of(words[0], "a function's mode", 0, 1) == 1};
  const std::size_t count = whole_of(words[1], "a function's count of points", function.has_lines ? 2 : 1, 10'000);
  std::ranges::for_each(words, number_of);
  if (words.size() != 2 + 2 * count)
    throw Fault(clause.keyword.position,
                fmt::format("{} points take {} numbers, but this function has {}", count, 2 * count, words.size() - 2));
  for (std::size_t i = 2; i < words.size(); i += 2) {
    if (i > 2 && number_of(words[i]) < function.points.back()[0])
      throw Fault(words[i].position, "the points of a function must come in rising x");
    function.points.push_back({number_of(words[i]), number_of(words[i + 1])});
  }
  return function;
}

// P-Q# or P-Q#R-S, without its signs.
std::string differences_of(const Word& word) {
  const std::string text = lowered(word.text);
  const std::string_view form = text.size() == 4 ? "?-?#" : "?-?#?-?";
  const auto fits = [](char own, char wanted) {
    return wanted == '?' ? own == 'u' || own == 'x' || own == 'y' : own == wanted;
  };
  if (!std::ranges::equal(text, form, fits))
    throw Fault(word.position,
                fmt::format("nonlin_d needs differences of u, x or y, as in x-u# or x-x#x-x, but has '{}'", word.text));
  std::string letters;
  for (std::size_t i = 0; i < text.size(); i += 2) letters += text[i];
  return letters;
}

class Reader {
 public:
  explicit Reader(const std::vector<Clause>& clauses) {
    file_.stages.emplace_back();
    // The first neighborhood also holds for any matrix above it.
    const auto first =
        std::ranges::find(clauses, "neighborhood", [](const Clause& clause) { return clause.keyword.text; });
    if (first != clauses.end()) read(*first);
    for (const Clause& clause : clauses) read(clause);
  }

  File finish() {
    if (parts_ == 0) throw Fault({}, "there is no template here: it has no feedback, control or current");
    for (const Entry& entry : entries_) {
      if (!file_.functions.contains(entry.function))
        throw Fault(entry.position, fmt::format("no line defines the function {}, as in: {} 1 2 -1 -1 1 1",
                                                entry.function, entry.function));
    }
    std::reverse(file_.loops.begin(), file_.loops.end());
    std::ranges::stable_sort(file_.loops, {}, &Loop::first);
    return std::move(file_);
  }

 private:
  void read(const Clause& clause) {
    const std::string& keyword = clause.keyword.text;
    if (clause.is_function()) {
      if (file_.functions.emplace(keyword[0], function_of(clause)).second) return;
      throw Fault(clause.keyword.position, fmt::format("the function {} is defined twice", keyword));
    }
    if (clause.has_matrix()) return add(matrix_of(clause), clause);
    std::ranges::for_each(clause.words, number_of);
    if (clause.words.size() != clause.operands()) {
      throw Fault(clause.keyword.position, fmt::format("{} takes {} number{}, but has {}", keyword, clause.operands(),
                                                       clause.operands() == 1 ? "" : "s", clause.words.size()));
    }
    if (keyword == "current")
      return add({.keyword = keyword, .layer = layer_, .weights = {1, 1, {number_of(clause.words[0])}}}, clause);
    if (keyword == "neighborhood") radius_ = whole_of(clause.words[0], keyword, 0, minivm::kMaxMargin);
    if (keyword == "nrlayers" && parts_ > 0)
      throw Fault(clause.keyword.position, "nrlayers must come before any part of a layer");
    if (keyword == "nrlayers") file_.layers = whole_of(clause.words[0], keyword, 1, kMostLayers);
    if (keyword == "layer") layer_ = layer_of(clause.words[0]);
    if (keyword == "delay") delay_ = time_of(clause);
    if (keyword == "template") open_stage(clause);
    if (keyword == "new") file_.stages.back().parts.clear();
    if (keyword == "new") inherited_ = 0;
    if (keyword == "label")
      labels_[number_of(clause.words[0])] = {file_.time > 0 ? file_.stages.size() : 0, file_.time};
    if (keyword == "loop") close_loop(clause);
  }

  int layer_of(const Word& word) const {
    return whole_of(word, fmt::format("with nrlayers {}, a layer", file_.layers), 1, file_.layers) - 1;
  }

  Part matrix_of(const Clause& clause) {
    const std::string& keyword = clause.keyword.text;
    std::span<const Word> words = clause.words;
    Part part{keyword, layer_, layer_, keyword.ends_with("feedback") ? 'y' : keyword.ends_with("control") ? 'u' : '\0'};
    if (words.size() >= 2 && lowered(words[0].text) == "from") {
      part.from = layer_of(words[1]);
      words = words.subspan(2);
    }
    if (keyword.starts_with("delayed") && (part.delay = delay_) == 0)
      throw Fault(clause.keyword.position, fmt::format("{} needs a line such as 'delay 3' above it", keyword));
    if (part.source == 0 && !words.empty()) {
      part.differences = differences_of(words[0]);
      words = words.subspan(1);
    }
    const int side = 2 * radius_ + 1;
    part.weights = {side, side, {}};
    for (const Word& word : words) add_entry(word, part);
    if (std::ssize(words) != Index{side} * side) {
      throw Fault(clause.keyword.position, fmt::format("{} has {} numbers, but neighborhood {} takes {}", keyword,
                                                       words.size(), radius_, side * side));
    }
    return part;
  }

  void add_entry(const Word& word, Part& part) {
    const auto place = static_cast<int>(part.weights.entries.size());
    const std::optional<double> number = part.keyword.starts_with("nonlin") ? parse_number(word.text) : number_of(word);
    part.weights.entries.push_back(number.value_or(0));
    if (number && (part.source != 0 || number == 0)) return;
    const std::string suffix = word.text.substr(1);
    if (!is_letter(word.text.substr(0, 1)) || (part.source == 0 ? !suffix.empty() : suffix != "0" && suffix != "-"))
      refuse_word(word, part.source == 0 ? "0, a function's letter or " : "a number, a function as in f0 or f-, or ");
    const auto side = static_cast<int>(part.weights.width);
    entries_.push_back(part.entries.emplace_back(
        Entry{place / side - radius_, place % side - radius_, lowered(word.text)[0], suffix == "-", word.position}));
  }

  // It adds to a like part of its own stage, and replaces one from an earlier stage.
  void add(Part part, const Clause& clause) {
    std::vector<std::shared_ptr<const Part>>& parts = file_.stages.back().parts;
    const auto own = parts.begin() + inherited_;
    const auto kept = std::remove_if(parts.begin(), own, [&](const auto& old) {
      return old->keyword == part.keyword && old->layer == part.layer && old->from == part.from;
    });
    inherited_ = kept - parts.begin();
    parts.erase(kept, own);
    parts.push_back(std::make_shared<const Part>(std::move(part)));
    count_parts(1 + inherited_, clause);
  }

  void count_parts(std::size_t more, const Clause& clause) {
    if ((parts_ += more) > kMostParts)
      throw Fault(clause.keyword.position, fmt::format("the stages have too many parts: the limit is {}", kMostParts));
  }

  void open_stage(const Clause& clause) {
    if (file_.time > 0) file_.stages.push_back(Stage(file_.stages.back()));
    file_.time += file_.stages.back().time = time_of(clause);
    inherited_ = std::ssize(file_.stages.back().parts);
    count_parts(inherited_, clause);
  }

  void close_loop(const Clause& clause) {
    const auto label = labels_.find(number_of(clause.words[0]));
    if (label == labels_.end() || label->second.second == file_.time)
      throw Fault(clause.keyword.position,
                  "this loop needs its label above it, and a template in between; loops must not cross");
    const auto [first, start] = label->second;
    const Loop& loop = file_.loops.emplace_back(
        Loop{first, file_.stages.size(),
             static_cast<double>(whole_of(clause.words[1], "a loop's count", 1, 1'000'000'000)), file_.time - start});
    file_.time = start + loop.times * loop.round_time;
    if (!std::isfinite(file_.time)) throw Fault(clause.keyword.position, "the sequence is endless");
    std::erase_if(labels_,
                  [&](const auto& other) { return other.second.first > loop.first && other.second.first <= loop.end; });
  }

  File file_;
  int radius_ = 1;
  int layer_ = 0;
  double delay_ = 0;
  std::ptrdiff_t inherited_ = 0;  // So many of the stage's parts are from the one before.
  std::size_t parts_ = 0;
  std::vector<Entry> entries_;
  std::map<double, std::pair<std::size_t, double>> labels_;  // The stage and the time that each marks.
};

// `value` is in lower case, without spaces.
Boundary boundary_of(std::string_view value, Position position) {
  constexpr std::string_view kFixed = "fixed(";
  if (value == "zero-flux" || value == "zeroflux") return {Boundary::Kind::zeroflux};
  if (value == "periodic") return {Boundary::Kind::periodic};
  if (value == "-" || value.starts_with("arbitrary") || value == "indifferent") return {};
  if (value.starts_with(kFixed) && value.ends_with(')')) {
    const std::optional<double> number = parse_number(value.substr(kFixed.size(), value.size() - kFixed.size() - 1));
    if (number) return {.value = *number};
  }
  throw Fault(position, fmt::format("the boundary must be Fixed(NUMBER), Zero-flux or Periodic, but is '{}'", value));
}

void add_settings(File& file, const Word& comment) {
  constexpr std::string_view kBoundary = "boundary:";
  std::string text = lowered(comment.text);
  std::erase_if(text, [](char character) { return character == '%' || kSpaces.find(character) != kSpaces.npos; });
  file.is_discrete |= text.starts_with("cnnmodel:") && text.find("dt-cnn") != text.npos;
  if (const std::size_t at = text.find(kBoundary); text.starts_with("setting") && at != text.npos) {
    std::string value = text.substr(at + kBoundary.size());
    value.erase(std::min(value.find_first_of(",;"), value.size()));
    if (value.ends_with('.')) value.pop_back();
    if (std::exchange(file.boundary, boundary_of(value, comment.position)))
      throw Fault(comment.position, "Boundary is given twice");
  }
}

}  // namespace

bool File::is_linear() const {
  return layers == 1 && time == 0 && std::ranges::all_of(stages.front().parts, [](const auto& part) {
           return part->entries.empty() && part->delay == 0;
         });
}

File parse(std::string_view text) {
  const Contents contents = scan(text.substr(0, text.find(kEndOfText)));
  File file = Reader(clauses_of(contents.lines)).finish();
  for (const Word& comment : contents.comments) add_settings(file, comment);
  return file;
}

}  // namespace cnum::tem
