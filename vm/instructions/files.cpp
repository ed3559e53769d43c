#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"

namespace cnum {
namespace {

io::Levels levels_of(const Call& call) {
  const io::Levels& usual = call.context().settings().levels;
  return {call.optional_number("black").value_or(usual.black), call.optional_number("white").value_or(usual.white)};
}

void input(Call& call) {
  io::ReadOptions options{call.context().settings().precision, levels_of(call)};
  if (call.word("color") != "auto") options.color = call.word("color") == "rgb" ? io::Color::rgb : io::Color::gray;
  call.give("out", Image{io::read_array(call.text("file"), options, call.context().backend())});
}

void output(Call& call) {
  Tracer& tracer = call.tracer();
  Value image = call["image"];
  if (io::kind_of(call.text("file")) == io::FileKind::picture) {
    tracer.shape(image);  // Refuses a number, of which a picture would be one pixel.
    image = tracer.signed_truth(image);
  } else if (!is_image(image)) {
    image = tracer.sized(image, {});
  }
  io::WriteOptions options{levels_of(call), call.word("depth") == "16" ? 16 : 8};
  if (call.find("header") != nullptr) options.header = call.text("header");
  call.context().out().flush();  // The file may be standard output.
  if (const Shape shape = tracer.shape(image); shape.height == 0) {
    return io::write_no_rows(call.text("file"), shape.width, call.context().settings().precision, options);
  }
  const ArrayPtr array = tracer.image(image).array;
  if (Accountant* accountant = call.context().backend().accountant()) accountant->note_output(array->shape());
  io::write_array(call.text("file"), *array, options);
}

}  // namespace

std::vector<Instruction> file_instructions() {
  const Parameter file{"file", Type::file, "A picture, .npy, .csv, .tsv or .txt. It may also come second."};
  const Parameter black{"black", Type::number, "A picture's black: +1, or -1 under --polarity white."};
  const Parameter white{"white", Type::number, "A picture's white: -1, or +1 under --polarity white."};
  return {
      {.name = "INPUT",
       .summary = "Reads a file into a register.",
       .operands = {file, {"out", Type::destination, "The image."}},
       .options = {black,
                   white,
                   {.name = "color",
                    .type = Type::word,
                    .help = "A picture's channels: auto gives one if it is grey, else three.",
                    .words = {"auto", "gray", "grey", "rgb"}}},
       .example = "INPUT photo.png a color=gray",
       .run = input},
      {.name = "OUTPUT",
       .summary = "Writes an image to a file, whole or not at all.",
       .operands = {file, {"image", Type::image, "What to write."}},
       .options = {black,
                   white,
                   {.name = "depth", .type = Type::word, .help = "A picture's bits a sample.", .words = {"8", "16"}},
                   {"header", Type::text, "A table's column names, separated by spaces."}},
       .example = "OUTPUT result.png a depth=16",
       .run = output},
  };
}

}  // namespace cnum
