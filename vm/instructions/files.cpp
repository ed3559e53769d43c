#include "vm/instructions/files.h"

#include "backends/base/error.h"
#include "vm/instructions/catalogue.h"
#include "vm/io/cluster_files.h"
#include "vm/io/naming.h"

namespace cnum {
namespace {

std::vector<Parameter> with_input_options(std::vector<Parameter> own) {
  own.push_back({.name = "color",
                 .type = Type::word,
                 .help = "A picture's channels: auto gives one if it is grey, else three.",
                 .words = {"auto", "gray", "grey", "rgb"}});
  return with_level_options(std::move(own));
}

io::ReadOptions read_options(const Call& call) {
  io::ReadOptions options{call.context().settings().precision, levels_of(call)};
  if (call.word("color") != "auto") options.color = call.word("color") == "rgb" ? io::Color::rgb : io::Color::gray;
  return options;
}

Image image_from(const io::Contents& contents) { return {contents.array, contents.truth}; }

void input(Call& call) {
  call.give("out", image_from(io::read_array(call.text("file"), read_options(call), call.context().backend())));
}

void take_frame(Call& call) {
  const io::FrameReader& frames = call.context().frames();
  call.give("frame", image_from(frames.read(read_options(call), call.context().backend())));
  call.give("index", Number{static_cast<double>(frames.index())});
  call.give("name", Text{frames.file()});
}

void output(Call& call) {
  Tracer& tracer = call.tracer();
  Value image = call["image"];
  const io::FileKind kind = io::kind_of(call.text("file"));
  if (call.find("fps") != nullptr && kind != io::FileKind::animation)
    throw Error("fps= is only for .gif, .mp4, .avi and .webm files");
  if (is_visual(kind)) {
    tracer.shape(image);  // Refuses a number, of which a picture would be one pixel.
    image = tracer.signed_truth(image);
  } else if (!is_image(image)) {
    image = tracer.sized(image, {});
  }
  io::WriteOptions options{levels_of(call), call.word("depth") == "16" ? 16 : 8};
  options.truth = is_truth(image);
  if (call.find("header") != nullptr) options.header = call.text("header");
  call.context().out().flush();  // The file may be standard output.
  if (const Shape shape = tracer.shape(image); shape.height == 0) {
    if (!call.context().backend().communicator().is_root()) return;
    return io::write_no_rows(call.text("file"), shape.width, call.context().settings().precision, options);
  }
  const ArrayPtr array = tracer.image(image).array;
  call.context().backend().accountant().note_output(array->shape());
  write_image(call, array, options);
}

}  // namespace

std::vector<Parameter> with_level_options(std::vector<Parameter> own) {
  own.push_back({"black", Type::number, "A picture's black: +1, or -1 under --polarity white."});
  own.push_back({"white", Type::number, "A picture's white: -1, or +1 under --polarity white."});
  return own;
}

io::Levels levels_of(const Call& call) {
  const io::Levels& usual = call.context().settings().levels;
  return {call.optional_number("black").value_or(usual.black), call.optional_number("white").value_or(usual.white)};
}

Parameter fps_option() {
  return {.name = "fps",
          .type = Type::number,
          .help = "An animation's frames a second.",
          .range = {0.01, 1000},
          .fallback = io::kUsualFramesASecond};
}

double frames_a_second(const Call& call) { return call.number("fps"); }

void write_image(Call& call, const ArrayPtr& image, const io::WriteOptions& options) {
  const std::string& file = call.text("file");
  Communicator& communicator = call.context().backend().communicator();
  if (io::kind_of(file) == io::FileKind::animation) {
    io::naming_the_file("write", file, [&] { io::check_options(io::FileKind::animation, options); });
    return call.context().kept<Animations>().add(communicator, {file, image, options.levels, frames_a_second(call)});
  }
  call.context().kept<Animations>().note_other_file(file);
  io::write_array(communicator, file, image, options);
}

void Animations::add(Communicator& communicator, const Frame& frame) {
  if (held) return held->frames.push_back(frame);
  const ArrayPtr image = communicator.gather(frame.image, false);
  if (!image) return;
  const std::filesystem::path name = std::filesystem::absolute(frame.file).lexically_normal();
  writers_.try_emplace(name, frame.file, frame.frames_a_second).first->second.add(*image, {frame.levels});
}

void Animations::finish() {
  for (auto& [name, writer] : std::exchange(writers_, {})) writer.finish();
}

const Instruction& frames_instruction() {
  static const Instruction instruction{
      .name = "frames",
      .summary = "Runs the block once for each frame. Frames are read one at a time.",
      .operands = {{"file", Type::file,
                    "A video, an animated GIF, or a pattern such as \"scans/*.png\", taken with 9 before 10."},
                   {"frame", Type::destination, "Gets each image in turn."}},
      .options = with_input_options(
          {{"index", Type::destination, "Gets the frame's number, from 0."},
           {"name", Type::destination, "Gets the name of its file."},
           {.name = "split",
            .type = Type::word,
            .help = "What -b mpi shares out: each image, or whole frames, which then must not depend on each other.",
            .words = {"image", "frame"}}}),
      .example = "frames \"*.png\" as frame index=i color=rgb\n    OUTPUT negative.gif (-frame)\nend",
      .run = take_frame};
  return instruction;
}

std::vector<Instruction> file_instructions() {
  return {
      {.name = "INPUT",
       .summary = "Reads a file into a register.",
       .operands = {{"file", Type::file, "A picture, .npy, .csv, .tsv or .txt. It may also come second."},
                    {"out", Type::destination, "The image."}},
       .options = with_input_options({}),
       .example = "INPUT photo.png a color=gray",
       .run = input},
      {.name = "OUTPUT",
       .summary = "Writes an image to a file, whole or not at all.",
       .operands = {{"file", Type::file, "As for INPUT; or .gif, .mp4, .avi or .webm, which gain a frame each time."},
                    {"image", Type::image, "What to write."}},
       .options = with_level_options(
           {{.name = "depth", .type = Type::word, .help = "A picture's bits a sample.", .words = {"8", "16"}},
            {"header", Type::text, "A table's column names, separated by spaces."},
            fps_option()}),
       .example = "OUTPUT result.png a depth=16",
       .run = output},
  };
}

}  // namespace cnum
