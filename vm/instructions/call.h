#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <memory>
#include <ostream>
#include <span>
#include <typeindex>
#include <vector>

#include "vm/instructions/instruction.h"
#include "vm/instructions/observer.h"
#include "vm/instructions/seeds.h"
#include "vm/io/files.h"
#include "vm/values/tracer.h"

namespace cnum {

namespace io {
class FrameReader;
}

// What holds for a whole run.
struct Settings {
  Precision precision = Precision::f32;
  std::optional<double> dt;
  io::Levels levels;
  bool keeps_tables = false;  // Whether APPEND goes on with the files of earlier runs.
};

// One object of each type that instructions have asked for.
using LastingObjects = std::map<std::type_index, std::any>;

// What the VM lends to an instruction.
class Context {
 public:
  virtual ~Context() = default;

  virtual const Settings& settings() const = 0;
  virtual Backend& backend() = 0;
  virtual Tracer& tracer() = 0;
  virtual std::ostream& out() = 0;
  virtual void print(std::string_view line) = 0;
  // Null if nothing watches.
  virtual Observer* observer() = 0;
  // Of the innermost `frames` loop that is under way; null if there is none.
  virtual const io::FrameReader* frames() = 0;

  // Runs a formula's bytecode on `operands`, and gives its results still pending.
  virtual std::vector<Value> trace(Formula formula, std::vector<Value> operands) = 0;
  // Says it on standard error, with its place. A statement warns only once in a run.
  virtual void warn(std::string_view cause) = 0;
  // For the report. `path` is that of the Run.
  virtual void count_steps(std::int64_t steps, std::string_view path) = 0;
  virtual Seeds& seeds() = 0;
  // By the calls of the procs that are under way.
  virtual const BoundaryOptions& imposed_boundary() const = 0;

  // The run's one object of that type, for what an instruction keeps from one call to the next.
  template <class Kept>
  Kept& kept() {
    std::shared_ptr<void>& object = kept_[typeid(Kept)];
    if (!object) object = std::make_shared<Kept>();
    return *static_cast<Kept*>(object.get());
  }

  // Likewise, but it passes from run to run as registers do.
  template <class Lasting>
  Lasting& lasting() {
    return std::any_cast<Lasting&>(lasting_.try_emplace(typeid(Lasting), std::in_place_type<Lasting>).first->second);
  }

 protected:
  LastingObjects lasting_;

 private:
  std::map<std::type_index, std::shared_ptr<void>> kept_;
};

struct Binding {
  const Parameter* parameter = nullptr;
  Value value;
};

// One execution of an instruction. Its inputs have passed check_value(), and are named as in the declaration.
class Call {
 public:
  Call(const Instruction& instruction, Context& context, std::span<const Binding> inputs, std::span<Binding> outputs)
      : instruction_(instruction), context_(context), inputs_(inputs), outputs_(outputs) {}

  Context& context() const { return context_; }
  Tracer& tracer() const { return context_.tracer(); }

  // Whether each result will replace what its register holds, as it does outside `where`.
  bool replaces_registers = false;

  // Null if it was not given.
  const Value* find(std::string_view name) const;
  const Value& operator[](std::string_view name) const { return *find(name); }
  // Whether the first was given, and ahead of the second.
  bool comes_before(std::string_view first, std::string_view second) const;
  // Every value of a repeated parameter.
  std::vector<Value> all(std::string_view name) const;

  // Nothing if it is a word, or is absent and has no fallback.
  std::optional<double> optional_number(std::string_view name) const;
  double number(std::string_view name) const { return optional_number(name).value(); }
  // As Tracer::variable_of(); 0 if it was not given.
  Variable variable(std::string_view name) const {
    return find(name) != nullptr ? tracer().variable_of((*this)[name]) : 0;
  }
  Index whole(std::string_view name) const { return static_cast<Index>(number(name)); }
  // Of an option such as at=[10 20], which was given: two whole numbers in that range.
  std::pair<Index, Index> pair(std::string_view name, Range range) const;
  // Throws Error unless it has one channel.
  Image plane(std::string_view name) const;
  // Empty if it is no word.
  std::string_view word(std::string_view name) const;
  const std::string& text(std::string_view name) const { return std::get<Text>((*this)[name]).text; }

  // Whether the statement names a register for that destination.
  bool wants(std::string_view name) const;
  // Fills the destination, if it is wanted; a repeated one is filled in order.
  void give(std::string_view name, Value value);

 private:
  const Instruction& instruction_;
  Context& context_;
  std::span<const Binding> inputs_;
  std::span<Binding> outputs_;
};

}  // namespace cnum
