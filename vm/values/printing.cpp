#include "vm/values/printing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "backends/base/error.h"

namespace cnum {

std::string matrix_literal(const Matrix& matrix, bool single) {
  std::string text = "[";
  for (Index i = 0; i < matrix.height * matrix.width; ++i) {
    if (i > 0) text += i % matrix.width == 0 ? "; " : " ";
    text += to_string(Number{.value = matrix.entries[i], .single = single});
  }
  return text + "]";
}

std::string printed(const Value& value, Tracer& tracer) {
  if (const auto* text = std::get_if<Text>(&value)) return text->text;
  if (const auto* number = std::get_if<Number>(&value)) return to_string(*number);
  if (const auto* matrix = std::get_if<MatrixPtr>(&value)) return matrix_literal(**matrix);
  const Image image = tracer.image(value);
  const Shape& shape = image.array->shape();
  if (shape.cells() > kMostPrintedCells) {
    return fmt::format("<{} image, from {} to {}>", to_string(shape), to_string(tracer.reduce(image, Reduction::min)),
                       to_string(tracer.reduce(image, Reduction::max)));
  }
  std::vector<std::string> channels;
  for (Index channel = 0; channel < shape.channels; ++channel) {
    channels.push_back(
        matrix_literal({shape.height, shape.width, read_cells(*image.array, whole_channel(shape, channel))},
                       image.array->precision() == Precision::f32));
  }
  return fmt::format("{}", fmt::join(channels, " "));
}

std::string printed(const Value& value, const Format& format, Tracer& tracer) {
  const std::optional<double> number = number_in(value);
  if (!number && (format.decimals >= 0 || format.width < 0)) {
    throw Error("this format is for a number, but the value is " + describe(value));
  }
  std::string text = format.decimals < 0 ? printed(value, tracer)
                                         : fmt::format(fmt::runtime(format.has_exponent ? "{:.{}e}" : "{:.{}f}"),
                                                       *number + 0.0, format.decimals);
  if (format.width >= 0 || !std::isfinite(*number)) return fmt::format("{:>{}}", text, std::abs(format.width));
  const auto width = static_cast<std::size_t>(-format.width);
  if (text.size() < width) text.insert(text.starts_with('-') ? 1 : 0, width - text.size(), '0');
  return text;
}

}  // namespace cnum
