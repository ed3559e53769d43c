// PLOT.
#include <fmt/format.h>

#include <sstream>

#include "backends/base/error.h"
#include "vm/instructions/animations.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/colours.h"
#include "vm/instructions/files.h"
#include "vm/io/figures/plotter.h"
#include "vm/io/naming.h"
#include "vm/io/picture.h"

namespace cnum {
namespace {

// Empty for a picture or an animation.
std::string vector_format_of(const std::string& file) {
  if (const std::string ending = io::ending_of(file); ending == ".svg" || ending == ".pdf") return ending.substr(1);
  if (is_visual(io::kind_of(file))) return "";
  throw Error(fmt::format("a plot is a picture, and {} is none; OUTPUT writes the table itself", file));
}

void foresee_plot(const Call& call, Foresight& foresight) {
  if (call.find("file") == nullptr || vector_format_of(call.text("file")).empty())
    return foresee_image_file(call, {}, foresight);
  io::check_writable(*foresee_write(call, "file", foresight));
}

void refuse_options(const Call& call, std::initializer_list<std::string_view> names, std::string_view kind) {
  for (const std::string_view name : names) {
    if (call.find(name) != nullptr) throw Error(fmt::format("{}= is for kind={}", name, kind));
  }
}

io::Figure table_figure(const Call& call) {
  refuse_options(call, {"colors", "range", "over", "opacity", "label"}, "image");
  Matrix table = call.tracer().matrix(call["table"]);
  if (table.height == 1 && call.find("header") == nullptr) std::swap(table.height, table.width);
  io::Figure figure{.shape = {table.height, std::max<Index>(table.width, 2)},
                    .log = std::string(call.word("log")),
                    .style = std::string(call.word("style"))};
  if (table.width > 1) figure.cells = std::move(table.entries);
  for (Index row = 0; table.width == 1 && row < table.height; ++row)
    figure.cells.insert(figure.cells.end(), {static_cast<double>(row), table.entries[row]});
  if (call.find("header") == nullptr) return figure;

  std::istringstream words(call.text("header"));
  figure.names.assign(std::istream_iterator<std::string>(words), {});
  if (std::ssize(figure.names) != table.width)
    throw Error(
        fmt::format("header must have a name for each column of {}, separated by spaces", describe(call["table"])));
  figure.xlabel = table.width == 1 ? "row" : figure.names.front();
  if (table.width > 1) figure.names.erase(figure.names.begin());
  return figure;
}

io::Figure image_figure(const Call& call) {
  refuse_options(call, {"header", "log", "style"}, "table");
  ArrayPtr image = call.tracer().image(call["table"]).array;
  io::Figure figure{.is_image = true};
  const bool has_options = asks_for_colours(call);
  if (image->shape().channels != 3 && call.find("over") == nullptr && call.word("colors") != "labels") {
    const ColourScale scale = colour_scale(call, image, "viridis");
    figure.colours = scale.colours;
    figure.range = scale.range;
  } else if (has_options) {
    image = coloured(call, image);
  }
  figure.shape = image->shape();
  figure.cells = read_cells(*image);
  if (!figure.colours.empty()) return figure;
  const auto [black, white] = call.context().settings().levels;
  for (double& cell : figure.cells) cell = (cell - black) / (white - black);
  return figure;
}

void plot(Call& call) {
  Context& context = call.context();
  const std::string& file = call.text("file");
  const std::string format = vector_format_of(file);
  const Unaccounted free(context.backend().accountant());
  io::Figure figure = call.word("kind") == "image" ? image_figure(call) : table_figure(call);
  for (const auto& [name, text] : {std::pair("title", &figure.title),
                                   {"xlabel", &figure.xlabel},
                                   {"ylabel", &figure.ylabel},
                                   {"label", &figure.label}}) {
    if (call.find(name) != nullptr) *text = call.text(name);
  }
  for (const auto& [name, ends] : {std::pair("x", &figure.x), {"y", &figure.y}}) {
    if (call.find(name) == nullptr) continue;
    std::ranges::copy(ends_of(call, name), std::back_inserter(*ends));
    if (figure.log.find(name) != std::string::npos && std::ranges::min(*ends) <= 0)
      throw Error(fmt::format("the ends of {} must be positive, as its axis is logarithmic", name));
  }
  const std::pair size =
      call.find("size") != nullptr ? call.pair("size", {200, 16384}) : std::pair<Index, Index>(480, 640);

  auto& plotter = context.lasting<std::shared_ptr<io::Plotter>>();
  if (!plotter) plotter = std::make_shared<io::Plotter>();
  const auto drawn = [&](const io::Plotter::Page& page) {
    io::Plotter::Drawn made = plotter->draw(figure, page);
    if (!made.warning.empty()) context.warn(made.warning);
    return made;
  };
  const auto pixels = [&](Index height, Index width, bool is_sketch) {
    auto [bytes, caption, warning] = drawn({"rgba", height, width, is_sketch});
    for (std::size_t pixel = 0; pixel < bytes.size(); pixel += 4) std::swap(bytes[pixel], bytes[pixel + 2]);
    const io::Picture picture{.shape = {height, width, 4}, .samples = {std::shared_ptr<void>(), bytes.data()}};
    if (std::ssize(bytes) != picture.shape.cells()) throw Error("Matplotlib has drawn a picture of another size");
    const io::ReadOptions options{.levels = context.settings().levels, .color = io::Color::rgb};
    return std::pair(io::array_from_picture(picture, options, context.backend()), caption);
  };
  const ArrayPtr picture = format.empty() ? pixels(size.first, size.second, false).first : nullptr;
  context.out().flush();
  if (picture) {
    write_image(call, picture, {context.settings().levels});
  } else {
    context.kept<Animations>().note_other_file(file);
    if (context.backend().communicator().is_root())
      io::write_text(file, drawn({format, size.first, size.second}).bytes);
  }
  if (context.observer() == nullptr || io::kind_of(file) == io::FileKind::animation) return;
  context.observer()->on_plot({file, [&] { return picture ? picture : pixels(size.first, size.second, false).first; },
                               [&](Index height, Index width) { return pixels(height, width, true); }});
}

}  // namespace

Instruction plot_instruction() {
  return {
      .name = "PLOT",
      .summary = "Draws a figure with axes: the other columns of a table against the first, or an image.",
      .operands = {{"file", Type::file, ".svg, .pdf, a picture, or an animation that gains a frame."},
                   {"table", Type::image,
                    "A single column, or row with no header=, is plotted against its numbers from 0."}},
      .options = with_overlay_options(
          {{.name = "kind",
            .type = Type::word,
            .help = "An image of one channel gets a colour bar.",
            .words = {"table", "image"}},
           {"title", Type::text, "Written above."},
           {"xlabel", Type::text, "By default the first name of header=."},
           {"ylabel", Type::text, "Beside the upright axis."},
           {"label", Type::text, "Beside the colour bar."},
           {"header", Type::text, "The columns' names, separated by spaces."},
           {"x", Type::image, "[FIRST LAST]: the axis's ends, or the values at an image's first column and its last."},
           {"y", Type::image, "Likewise for its rows. The image is then turned so that y rises upward."},
           {.name = "log", .type = Type::word, .help = "The logarithmic axes.", .words = {"none", "x", "y", "xy"}},
           {.name = "style",
            .type = Type::word,
            .help = "Auto is both for up to 40 rows, and else lines.",
            .words = {"auto", "lines", "points", "both"}},
           {"size", Type::image, "[HEIGHT WIDTH] in pixels, of which an inch has 100; by default [480 640]."},
           fps_option()}),
      .example = "PLOT curves.svg [0 0 1; 1 1 0.5; 2 4 0.25] header=\"t square half\"",
      .run = plot,
      .foresee = foresee_plot};
}

}  // namespace cnum
