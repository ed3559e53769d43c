#include "vm/compiler/tem.h"

#include "grammar/parse.h"
#include "vm/instructions/tem_file.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

using syntax::Term;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

Term number_term(double number) { return {.kind = Term::Kind::number, .number = number}; }

void add_option(syntax::Statement& gene, const std::string& name, syntax::Expression terms) {
  gene.options.push_back({{name}, {.terms = std::move(terms)}});
}

// Parts of one kind add up, about their middles.
void add_weights(syntax::Statement& gene, const std::string& name, const tem::Stage& stage, char source) {
  Index side = 0;
  for (const auto& part : stage.parts) side = std::max(side, part->source == source ? part->weights.width : 0);
  if (side == 0) return;
  syntax::Expression terms(side * side, number_term(0));
  for (const auto& part : stage.parts) {
    if (part->source != source) continue;
    for (const Tap& tap : taps_of(part->weights))
      terms[(tap.down + side / 2) * side + tap.right + side / 2].number += tap.weight;
  }
  if (source == 0) return add_option(gene, name, {terms[terms.size() / 2]});
  terms.push_back({Term::Kind::matrix, {}, static_cast<int>(side * side), static_cast<double>(side)});
  add_option(gene, name, std::move(terms));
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
  using Kind = syntax::Statement::Kind;
  const tem::File file = tem::parse(text);
  syntax::Statement gene{.kind = file.is_linear() ? Kind::gene : Kind::tem, .name = {gene_name(path)}};
  if (file.is_linear()) {
    for (const auto& [name, source] : {std::pair("z", '\0'), {"A", 'y'}, {"B", 'u'}})
      add_weights(gene, name, file.stages.front(), source);
  } else {
    gene.expression = {{.kind = Term::Kind::text, .text = std::string(text)}};
  }
  if (file.time > 0) add_option(gene, "time", {number_term(file.time)});
  if (file.is_discrete) add_option(gene, "dt", {number_term(1)});
  if (file.boundary && file.boundary->kind == Boundary::Kind::fixed) {
    add_option(gene, "boundary", {number_term(file.boundary->value)});
  } else if (file.boundary) {
    const std::string word(Boundary::kWords[static_cast<std::size_t>(file.boundary->kind) - 1]);
    add_option(gene, "boundary", {{.kind = Term::Kind::text, .text = word}});
  }
  return {.statements = {std::move(gene)}, .end_line = 1};
}

}  // namespace cnum::compiler
