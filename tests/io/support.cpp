#include "tests/io/support.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "backends/ref/ref.h"
#include "tests/support/source_root.h"
#include "vm/io/descriptor.h"

namespace cnum::test {
namespace {

void run_fixtures_script(const std::string& verb, const Path& folder) {
  const Path script = source_root() / "tests/io/fixtures.py";
  const std::string command = "'" CNUM_PYTHON "' -B '" + script.string() + "' " + verb + " '" + folder.string() + "'";
  REQUIRE_MESSAGE(std::system(command.c_str()) == 0, "this needs NumPy and PIL: ", command);
}

}  // namespace

ArrayPtr make_array(const Shape& shape, const Cells& cells, Precision precision) {
  REQUIRE(std::ssize(cells) == shape.cells());
  const std::shared_ptr<Array> array = make_ref_backend()->allocate(shape, precision);
  for (Index channel = 0; channel < shape.channels; ++channel) {
    write_cells(*array, whole_channel(shape, channel),
                std::span(cells).subspan(channel * shape.plane_cells(), shape.plane_cells()));
  }
  return array;
}

ArrayPtr read(const Path& file, const io::ReadOptions& options) {
  return io::read_array(file, options, *make_ref_backend()).array;
}

Cells cells_of(const ArrayPtr& array) {
  Cells cells;
  for (Index channel = 0; channel < array->shape().channels; ++channel) {
    const Cells plane = read_cells(*array, whole_channel(array->shape(), channel));
    cells.insert(cells.end(), plane.begin(), plane.end());
  }
  return cells;
}

double largest_difference(const ArrayPtr& a, const ArrayPtr& b) {
  if (a->shape() != b->shape()) return HUGE_VAL;
  const Cells left = cells_of(a);
  const Cells right = cells_of(b);
  double largest = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (std::isnan(left[i]) != std::isnan(right[i])) return HUGE_VAL;
    largest = std::fmax(largest, std::abs(left[i] - right[i]));
  }
  return largest;
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string output_on(int descriptor, const std::function<void()>& work) {
  const ScratchFolder folder;
  const io::Descriptor saved(dup(descriptor));
  const io::Descriptor file(creat((folder / "output").c_str(), 0600));
  std::fflush(nullptr);
  dup2(file.get(), descriptor);
  error_of(work);
  std::fflush(nullptr);
  dup2(saved.get(), descriptor);
  return contents_of(folder / "output");
}

std::vector<Path> files_in(const Path& folder) {
  std::vector<Path> files(std::filesystem::directory_iterator{folder}, {});
  std::sort(files.begin(), files.end());
  return files;
}

const Path& fixtures() {
  static const ScratchFolder folder;
  if (std::filesystem::is_empty(folder.path())) run_fixtures_script("make", folder.path());
  return folder.path();
}

ArrayPtr expected_of(const Path& fixture) {
  return read(fixtures() / "expected" / (fixture.filename().string() + ".npy"), {.precision = Precision::f64});
}

void decode_with_python(const Path& folder) { run_fixtures_script("decode", folder); }

}  // namespace cnum::test
