#include "grammar/packed.h"

#include <cstring>
#include <type_traits>

namespace cnum::syntax {
namespace {

// Hands each plain part of `node` to `transfer`, which reads or writes it. The bindings name every member, so a new one
// cannot be forgotten here.
template <class Node, class Transfer>
void transfer_parts(Node& node, Transfer& transfer) {
  const auto each = [&](auto&... parts) { (transfer_parts(parts, transfer), ...); };
  if constexpr (std::is_trivially_copyable_v<Node>) {
    transfer(node);
  } else if constexpr (std::is_same_v<Node, Word> || std::is_same_v<Node, Option>) {
    auto& [first, second] = node;
    each(first, second);
  } else if constexpr (std::is_same_v<Node, Term>) {
    auto& [kind, position, count, number, text] = node;
    each(kind, position, count, number, text);
  } else if constexpr (std::is_same_v<Node, Operand>) {
    auto& [form, position, terms] = node;
    each(form, position, terms);
  } else if constexpr (std::is_same_v<Node, Block>) {
    auto& [position, condition, statements, end_line] = node;
    each(position, condition, statements, end_line);
  } else if constexpr (std::is_same_v<Node, Statement>) {
    auto& [kind, position, name, expression, operands, options, blocks] = node;
    each(kind, position, name, expression, operands, options, blocks);
  } else {
    auto size = static_cast<std::uint32_t>(node.size());
    transfer(size);
    node.resize(size);
    for (auto& element : node) each(element);
  }
}

}  // namespace

std::string pack(Block script) {
  std::string bytes;
  auto write = [&](const auto& part) { bytes.append(reinterpret_cast<const char*>(&part), sizeof part); };
  transfer_parts(script, write);
  return bytes;
}

Block unpack(std::string_view bytes) {
  Block script;
  auto read = [&](auto& part) {
    std::memcpy(&part, bytes.data(), sizeof part);
    bytes.remove_prefix(sizeof part);
  };
  transfer_parts(script, read);
  return script;
}

}  // namespace cnum::syntax
