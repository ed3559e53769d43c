#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "vm/values/tracer.h"

namespace cnum {

// The `where` blocks that are open in one routine.
class Masks {
 public:
  bool empty() const { return masks_.empty(); }
  std::optional<Shape> shape() const { return empty() ? std::nullopt : masks_.back().shape; }

  void add(const Value& condition, Tracer& tracer);
  void invert_last() { masks_.back().inverted = !masks_.back().inverted; }
  void remove_last() { masks_.pop_back(); }

  // What a register that holds `old` holds after `fresh` is written to it.
  Value written(Value fresh, const Value& old, Tracer& tracer) const {
    return tracer.computed(selected(std::move(fresh), old, tracer));
  }
  // Likewise, but not computed yet.
  Value selected(Value fresh, const Value& old, Tracer& tracer) const;

 private:
  struct Mask {
    std::variant<Value, Tracer::Detached> condition;  // One such as row() > 3 takes the size of each write.
    std::optional<Shape> shape;                       // Of this mask and those around it.
    bool inverted = false;
  };

  std::vector<Mask> masks_;
};

}  // namespace cnum
