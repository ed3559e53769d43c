#include <random>

#include "tests/io/support.h"

namespace cnum::test {
namespace {

std::vector<Path> samples() {
  std::vector<Path> files{fixtures() / "npy/f4-little.npy", fixtures() / "npy/i2-big-fortran.npy"};
  for (const char* name : {"RGBA.png",
                           "key-2.png",
                           "turn-6.png",
                           "turn-6.jpg",
                           "progressive.jpg",
                           "cmyk.jpg",
                           "P.gif",
                           "transparent.gif",
                           "P.tiff",
                           "RGB.tiff",
                           "tiff_lzw.tif",
                           "fax.tif",
                           "deep-4-True-True.tif",
                           "RGBA.webp",
                           "turn-6.webp",
                           "P.bmp",
                           "alpha.bmp",
                           "1.ppm",
                           "p6-1023.pnm",
                           "runs.bmp",
                           "runs.hdr",
                           "alpha.pam",
                           "jpeg.tif",
                           "tiff_adobe_deflate.tif",
                           "CMYK.tiff"}) {
    files.push_back(fixtures() / "pictures" / name);
  }
  return files;
}

// Overwriting a file makes ext4 flush it to the disk, which would take most of these tests' time.
Path write_anew(const ScratchFolder& folder, const Path& name, std::string_view bytes) {
  std::filesystem::remove(folder.path() / name);
  return folder.write(name.string(), bytes);
}

// Anything but an array or an Error that names the file fails the test.
void read_mutations(const Path& name, const std::string& original, std::string_view alphabet,
                    const io::ReadOptions& options = {}) {
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    CAPTURE(round);
    std::string bytes = original;
    for (int change = 0; change <= round % 3; ++change) {
      // Headers are where a changed byte matters most.
      const std::size_t reach = round % 2 == 0 ? bytes.size() : std::min<std::size_t>(bytes.size(), 128);
      char& byte = bytes[random() % reach];
      byte = alphabet.empty() ? static_cast<char>(byte ^ 1 << random() % 8) : alphabet[random() % alphabet.size()];
    }
    const Path file = write_anew(folder, name, bytes);
    const std::string error = error_of([&] { read(file, options); });
    if (error != "no error") CHECK_HOLDS(error, file.string());
  }
}

TEST_CASE("files that cannot be read are refused by name and cause") {
  const std::vector<Path> files = files_in(fixtures() / "refused");
  REQUIRE(files.size() > 20);
  for (const Path& file : files) {
    CAPTURE(file);
    const std::string error = error_of([&] { read(file); });
    const std::string start = "cannot read " + file.string() + ": ";
    const std::string stem = file.stem();
    CHECK_HOLDS(error, start);
    if (error.starts_with(start)) CHECK_HOLDS(error.substr(start.size()), stem.substr(0, stem.find(',')));
  }
}

TEST_CASE("a file cut off anywhere is an error, or loses no cell") {
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (const Path& sample : samples()) {
    CAPTURE(sample);
    const std::string bytes = contents_of(sample);
    const ArrayPtr whole = read(sample);
    for (std::size_t size = 0; size < bytes.size(); size += size < 40 ? 1 : 1 + random() % 40) {
      CAPTURE(size);
      const Path file = write_anew(folder, sample.filename(), bytes.substr(0, size));
      ArrayPtr array;
      const std::string error = error_of([&] { array = read(file); });
      if (!array) CHECK_HOLDS(error, "cannot read " + file.string());
      // Only an end marker or padding can be spared.
      if (array) CHECK((bytes.size() - size < 16 && largest_difference(array, whole) == 0));
    }
  }
}

TEST_CASE("no changed bytes crash a reader") {
  for (const Path& sample : samples()) {
    CAPTURE(sample);
    read_mutations(sample.filename(), contents_of(sample), "");
  }
  for (const char* name : {"page=.GIF", "page=.PNG", "page=.TIFF", "page=.WEBP"}) {
    CAPTURE(name);
    read_mutations(name, contents_of(fixtures() / "refused" / name), "", {.page = 1});
  }
  for (const char* text : {"x,\"y\"\r\n1.5,-2e3\r\n# note\r\nnan,\"4\"\r\n", "sep=;\n1,5;2\n3;4,125\n", "1 2\n3 4"}) {
    CAPTURE(text);
    read_mutations("a.csv", text, "\"\",;\t \r\n#.e-+9");
  }
}

}  // namespace
}  // namespace cnum::test
