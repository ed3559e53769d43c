#include "vm/instructions/files.h"

#include "backends/base/error.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/colours.h"
#include "vm/io/cluster_files.h"
#include "vm/io/naming.h"

namespace cnum {
namespace {

std::vector<Parameter> with_input_options(std::vector<Parameter> own) {
  own.push_back(
      {.name = "color",
       .type = Type::word,
       .help = "A picture's channels: auto gives one if it is grey, else three. index gives a palette's numbers.",
       .words = {"auto", "gray", "grey", "rgb", "index"}});
  own.push_back({"range", Type::image, "[LOW HIGH]: the samples of a picture that are black and white."});
  own.push_back({.name = "header",
                 .type = Type::word,
                 .help = "Whether a table's first line holds names, where that cannot be told.",
                 .words = {"auto", "yes", "no"}});
  return with_level_options(std::move(own));
}

io::ReadOptions read_options(const Call& call) {
  io::ReadOptions options{call.context().settings().precision, levels_of(call)};
  if (const std::string_view color = call.word("color"); color != "auto")
    options.color = color == "rgb" ? io::Color::rgb : color == "index" ? io::Color::index : io::Color::gray;
  if (call.word("header") != "auto") options.header = call.word("header") == "yes";
  if (call.find("range") != nullptr) options.range = ends_of(call, "range");
  return options;
}

Image image_from(const io::Contents& contents) { return {contents.array, contents.truth}; }

io::ReadOptions input_options(const Call& call) {
  io::ReadOptions options = read_options(call);
  if (const std::optional<double> page = call.optional_number("page")) options.page = static_cast<Index>(*page);
  if (call.find("name") != nullptr) options.name = call.text("name");
  return options;
}

void input(Call& call) {
  if (const io::FileKind kind = io::kind_of(call.text("file"));
      kind == io::FileKind::animation || kind == io::FileKind::npy || kind == io::FileKind::table)
    call.context().kept<Animations>().note_source(call.text("file"));
  call.give("out", image_from(io::read_array(call.text("file"), input_options(call), call.context().backend())));
}

void foresee_input(const Call& call, Foresight& foresight) {
  if (call.find("file") == nullptr) return;
  const std::string& file = call.text("file");
  foresight.reads.push_back({file, [file, options = input_options(call)] { io::check_readable(file, options); }});
}

void take_frame(Call& call) {
  const io::FrameReader& frames = *call.context().frames();
  call.give("frame", image_from(frames.read(read_options(call), call.context().backend())));
  call.give("index", Number{static_cast<double>(frames.index())});
  call.give("name", Text{frames.file()});
  call.give("time", Number{frames.time()});
  call.give("fps", Number{frames.rate().value_or(io::kUsualFramesASecond)});
}

void check_takes_rate(const std::string& file) {
  if (io::kind_of(file) != io::FileKind::animation) throw Error("fps= is only for .gif, .mp4, .avi and .webm files");
}

io::WriteOptions output_options(const Call& call) {
  io::WriteOptions options{levels_of(call), call.word("depth") == "16" ? 16 : 8};
  if (call.find("header") != nullptr) options.header = call.text("header");
  if (call.find("rule") != nullptr) options.rule = call.text("rule");
  return options;
}

// If clamping changes over a tenth of the cells by over a tenth of the range.
void warn_of_clamping(Call& call, const Image& image, const io::Levels& levels) {
  using minivm::Opcode;
  Tracer& tracer = call.tracer();
  const Unaccounted free(tracer.backend().accountant());
  const Value off_middle = tracer.apply(Opcode::subtract, {image, Number{levels.black / 2 + levels.white / 2}});
  const Value is_far = tracer.apply(
      Opcode::greater, {tracer.apply(Opcode::abs, {off_middle}), Number{0.6 * std::abs(levels.black - levels.white)}});
  if (tracer.reduce(is_far, Reduction::sum).value <= 0.1 * static_cast<double>(image.array->shape().cells())) return;
  const Number least = tracer.reduce(image, Reduction::min);
  const Number most = tracer.reduce(image, Reduction::max);
  const bool black_is_high = levels.black > levels.white;
  call.context().warn(
      fmt::format("the image is from {} to {}, but the picture is clamped to black={} and white={}; give black={} "
                  "white={} to see it "
                  "all, or write .npy to keep the numbers",
                  to_string(least), to_string(most), levels.black, levels.white,
                  to_string(black_is_high ? most : least), to_string(black_is_high ? least : most)));
}

void output(Call& call) {
  Tracer& tracer = call.tracer();
  Value image = call["image"];
  const io::FileKind kind = io::kind_of(call.text("file"));
  if (call.find("fps") != nullptr) check_takes_rate(call.text("file"));
  const bool has_colours = asks_for_colours(call);
  if (has_colours) check_takes_colours(call.text("file"));
  if (is_visual(kind)) {
    tracer.shape(image);  // Refuses a number, of which a picture would be one pixel.
    image = has_colours ? Image{coloured(call, tracer.image(image).array)} : tracer.signed_truth(image);
  } else if (!is_image(image)) {
    image = tracer.sized(image, {});
  }
  io::WriteOptions options = output_options(call);
  options.truth = is_truth(image);
  call.context().out().flush();  // The file may be standard output.
  const Shape shape = tracer.shape(image);
  if (kind == io::FileKind::table && shape.height == 0) note_table(call.context(), call.text("file"), shape.width);
  if (shape.height == 0) {
    if (!call.context().backend().communicator().is_root()) return;
    return io::write_no_rows(call.text("file"), shape.width, call.context().settings().precision, options);
  }
  const ArrayPtr array = tracer.image(image).array;
  call.context().backend().accountant().note_output(array->shape(), is_truth(call["image"]));
  write_image(call, array, options);
  if (kind == io::FileKind::table) note_table(call.context(), call.text("file"), shape.width);
  if (is_visual(kind) && !is_truth(call["image"])) warn_of_clamping(call, {array}, options.levels);
}

void foresee_output(const Call& call, Foresight& foresight) {
  if (call.find("file") != nullptr && asks_for_colours(call)) check_takes_colours(call.text("file"));
  foresee_image_file(call, output_options(call), foresight);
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

void check_takes_colours(const std::string& file) {
  if (!is_visual(io::kind_of(file)))
    throw Error("colors=, range= and over= are for pictures and films, and " + file + " keeps the numbers");
}

Parameter fps_option() {
  return {.name = "fps",
          .type = Type::number,
          .help = "An animation's frames a second: 25, or for OUTPUT inside frames the source's.",
          .range = {0.01, 1000}};
}

io::FrameRate frame_rate_of(const Call& call, bool follows_source) {
  const io::FrameReader* source = follows_source && call.find("fps") == nullptr ? call.context().frames() : nullptr;
  if (source != nullptr && source->rate()) return {*source->rate(), true};
  return {call.optional_number("fps").value_or(io::kUsualFramesASecond)};
}

void write_image(Call& call, const ArrayPtr& image, const io::WriteOptions& options) {
  const std::string& file = call.text("file");
  Communicator& communicator = call.context().backend().communicator();
  if (io::kind_of(file) == io::FileKind::animation) {
    io::naming_the_file("write", file, [&] { io::check_options(io::FileKind::animation, options); });
    return call.context().kept<Animations>().add(communicator,
                                                 {file, image, options.levels, frame_rate_of(call, true)});
  }
  call.context().kept<Animations>().note_other_file(file);
  io::write_array(communicator, file, image, options);
}

const std::string* foresee_write(const Call& call, std::string_view parameter, Foresight& foresight) {
  foresight.writes_unknown_file |= foresight.unknown.contains(parameter);
  if (call.find(parameter) == nullptr) return nullptr;
  foresight.written.insert(io::identity_of(call.text(parameter)));
  return &call.text(parameter);
}

void foresee_image_file(const Call& call, const io::WriteOptions& options, Foresight& foresight) {
  const std::string* file = foresee_write(call, "file", foresight);
  if (file == nullptr) return;
  if (call.find("fps") != nullptr || foresight.unknown.contains("fps")) check_takes_rate(*file);
  io::check_writable(*file, options);
  if (io::kind_of(*file) != io::FileKind::animation) return;
  io::check_frame_rate(*file, frame_rate_of(call, false));
  if (foresight.is_certain && foresight.recorded.contains(*foresight.extended.insert(io::identity_of(*file)).first))
    refuse_two_writers(*file);
}

const Instruction& frames_instruction() {
  static const Instruction instruction{
      .name = "frames",
      .summary = "Runs the block once for each frame. Frames are read one at a time.",
      .operands = {{"file", Type::file,
                    "A video, an animated picture, a TIFF stack, or a pattern such as \"scans/*.png\", taken with 9 "
                    "before 10."},
                   {"frame", Type::destination, "Gets each image in turn."}},
      .options = with_input_options(
          {{"index", Type::destination, "Gets the frame's number, from 0."},
           {"name", Type::destination, "Gets the name of its file."},
           {"time", Type::destination, "Gets its time in that file, in seconds."},
           {"fps", Type::destination, "Gets the file's frames a second; 25 if it has no rate."},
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
       .operands = {{"file", Type::file, "A picture, .npy, .npz, .csv, .tsv, .txt or .rle. It may also come second."},
                    {"out", Type::destination, "The image."}},
       .options = with_input_options(
           {{.name = "page",
             .type = Type::whole,
             .help = "Which page of a stack or an animated picture, from 0.",
             .range = {0, 1e15}},
            {"name", Type::label, "Which array of a .npz file; for a string in a register, write (REGISTER)."}}),
       .example = "INPUT photo.png a color=gray",
       .run = input,
       .foresee = foresee_input},
      {.name = "OUTPUT",
       .summary = "Writes an image to a file, whole or not at all.",
       .operands = {{"file", Type::file,
                     "As for INPUT, but not .npz; or .gif, .mp4, .avi or .webm, which gain a frame each time."},
                    {"image", Type::image, "What to write."}},
       .options = with_overlay_options(with_level_options(
           {{.name = "depth", .type = Type::word, .help = "A picture's bits a sample.", .words = {"8", "16"}},
            {"header", Type::text, "A table's column names, separated by spaces."},
            {"rule", Type::text, "The rule that a .rle file names, such as \"B36/S23\"."},
            fps_option()})),
       .example = "OUTPUT result.png a depth=16",
       .run = output,
       .foresee = foresee_output},
  };
}

}  // namespace cnum
