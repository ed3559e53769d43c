#include "vm/values/value.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "backends/base/error.h"

namespace cnum {

std::optional<double> number_in(const Value& value) {
  if (const auto* number = std::get_if<Number>(&value)) return number->value;
  const auto* text = std::get_if<Text>(&value);
  return text != nullptr && text->from_command_line ? parse_number(text->text) : std::nullopt;
}

bool is_image(const Value& value) {
  return std::holds_alternative<Image>(value) || std::holds_alternative<Pending>(value) ||
         std::holds_alternative<MatrixPtr>(value);
}

bool is_unchanged(const Value& before, const Value& now) {
  if (before.index() != now.index()) return false;
  if (const auto* image = std::get_if<Image>(&before)) return image->array == std::get<Image>(now).array;
  if (const auto* matrix = std::get_if<MatrixPtr>(&before)) return *matrix == std::get<MatrixPtr>(now);
  if (const auto* text = std::get_if<Text>(&before)) return text->text == std::get<Text>(now).text;
  const auto bits = [](const Value& number) { return std::bit_cast<std::uint64_t>(number_in(number).value_or(0)); };
  return bits(before) == bits(now);
}

bool is_truth(const Value& value) {
  return std::visit(
      [](const auto& held) {
        if constexpr (requires { held.truth; }) return held.truth;
        return false;
      },
      value);
}

std::optional<Shape> shape_of(const Value& value) {
  if (const auto* image = std::get_if<Image>(&value)) return image->array->shape();
  if (const auto* pending = std::get_if<Pending>(&value)) return pending->shape;
  if (const auto* matrix = std::get_if<MatrixPtr>(&value)) return Shape{(*matrix)->height, (*matrix)->width};
  return std::nullopt;
}

void check_has_rows(const Shape& shape) {
  if (shape.height == 0) throw Error("this table has no rows, so it has no cells to use; test its height() first");
}

std::optional<Shape> joint_shape(const std::optional<Shape>& a, const std::optional<Shape>& b) {
  if (!a || !b) return a ? a : b;
  const std::optional<Shape> shape = common_shape(*a, *b);
  if (!shape) throw Error(fmt::format("the shapes do not match: {} and {}", to_string(*a), to_string(*b)));
  return shape;
}

std::optional<Shape> broadcast_shape(const std::optional<Shape>& a, const std::optional<Shape>& b) {
  const auto stands_for = [](const Shape& part, const Shape& batch) {
    return batch.filters > 0 && part.height == batch.height && part.width == batch.width &&
           part.channels < batch.channels &&
           (part.filters > 1 ? part.filters == batch.filters && part.depth() == 1 : part.channels == batch.depth());
  };
  if (a && b && stands_for(*a, *b)) return b;
  return a && b && stands_for(*b, *a) ? a : joint_shape(a, b);
}

std::string describe(const Value& value) {
  if (const auto* number = std::get_if<Number>(&value)) return to_string(*number);
  if (const auto* text = std::get_if<Text>(&value)) return fmt::format("the text \"{}\"", text->text);
  const std::optional<Shape> shape = shape_of(value);
  if (!shape) return "an image";
  return (std::holds_alternative<MatrixPtr>(value) ? "a matrix of " : "an image of ") + to_string(*shape);
}

bool condition_of(const Value& value) {
  if (const std::optional<double> number = number_in(value)) return *number > 0;
  throw Error("a condition must be a number, but is " + describe(value) +
              (is_image(value) ? "; use any(...) or all(...)" : ""));
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::string to_string(const Number& number) {
  const double value = number.value + 0.0;  // -0 becomes 0.
  if (std::isnan(value)) return "nan";
  if (value == std::floor(value) && std::abs(value) < 1e21) return fmt::format("{:.0f}", value);
  return number.single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

}  // namespace cnum
