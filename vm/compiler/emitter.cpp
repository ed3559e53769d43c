#include "vm/compiler/emitter.h"

#include <fmt/format.h>

namespace cnum::compiler {
namespace {

// A `def` with computed entries is copied into each call, so code can outgrow its script.
constexpr int kMaxCodes = 1 << 24;

}  // namespace

int Emitter::emit(const Location& location, Op op, int a, int b) {
  if (next_address() == kMaxCodes) {
    throw Fault(location, fmt::format("the script is too long: the limit is {} operations of bytecode", kMaxCodes));
  }
  routine_.code.push_back({op, a, b, location});
  return next_address() - 1;
}

int Emitter::named_register(std::string_view name) {
  const auto [entry, is_new] = named_.emplace(name, static_cast<int>(routine_.registers.size()));
  if (is_new) routine_.registers.emplace_back(name);
  return entry->second;
}

int Emitter::hidden_register(std::string_view purpose) {
  return named_register(fmt::format(".{}{}", purpose, routine_.registers.size()));
}

}  // namespace cnum::compiler
