// What the name at the start of a statement means.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "vm/compiler/sources.h"

namespace cnum::compiler {

// A `def`, `proc`, `dynamics` or `function`.
struct Definition {
  const syntax::Statement* statement = nullptr;
  int file = 0;
  const syntax::Block* scope = nullptr;  // The file, or the `proc` or branch that it is confined to.
  bool is_in_proc = false;
};

// How a definition is called, as in "heat x rate [TIME]".
std::string usage_of(const syntax::Statement& definition);

// What a call of it runs; null for a `proc` or a `function`.
const Instruction* instruction_of(const syntax::Statement& definition);

class Definitions {
 public:
  // Functions have names of their own.
  Definitions(const std::deque<Unit>& units, bool of_functions);

  // In this order: the file's own definitions (the last before that line, else the first after it), those of what it
  // includes (the last first), those of earlier scripts, the standard library's that it includes, the built-in
  // instructions, and those of any other file. So nothing that a script defines changes what an included file means.
  // Throws Fault if there is none.
  std::variant<const Definition*, const Instruction*> resolve(const syntax::Word& name, int file) const;

  // The same order, up to the built-in names; null if there is none.
  const Definition* find(const syntax::Word& name, int file) const;
  std::vector<std::string_view> names() const;

  // One that some file has outside its blocks, or null.
  const Definition* anywhere(std::string_view name) const;

  const Definition& of(const syntax::Statement& statement) const { return all_.at(&statement); }

 private:
  using Table = std::map<std::string_view, std::vector<const Definition*>>;

  void collect(const syntax::Block& block, Definition place);
  const Definition* own(const syntax::Word& name, int file) const;
  const Definition* exported(std::string_view name, int file) const;
  const Definition* included(std::string_view name, int file, std::vector<bool>& searched) const;
  std::string advice(std::string_view name, int file) const;

  const std::deque<Unit>& units_;
  bool of_functions_;
  std::map<const syntax::Statement*, Definition> all_;
  std::vector<Table> tables_;  // One a file; each name's definitions are in source order.
};

}  // namespace cnum::compiler
