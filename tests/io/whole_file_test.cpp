#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "tests/io/support.h"
#include "vm/io/output_file.h"

namespace cnum::test {
namespace {

namespace fs = std::filesystem;

// Runs `work` in a process of its own, and gives its exit status, or minus the signal that ended it.
int status_of_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

bool write_fails_with(const Path& file, std::string_view cause) {
  return error_of([&] { io::write_text(file, "new"); }).ends_with(cause);
}

void check_only_the_old_file(const Path& file) {
  CHECK(contents_of(file) == "old");
  CHECK(files_in(file.parent_path()) == std::vector{file});
}

TEST_CASE("a written file replaces the old one and keeps its mode") {
  const ScratchFolder folder;
  const Path file = folder.write("a.txt", "the old and longer text");
  fs::permissions(file, fs::perms{0741});
  io::write_text(file, "new");
  CHECK(contents_of(file) == "new");
  CHECK(fs::status(file).permissions() == fs::perms{0741});
  CHECK(files_in(folder.path()) == std::vector{file});
}

TEST_CASE("a new file obeys the umask, and may have the longest name") {
  const ScratchFolder folder;
  const Path file = folder / std::string(255, 'n');
  const mode_t before = umask(027);
  io::write_text(file, "new");
  umask(before);
  CHECK(fs::status(file).permissions() == fs::perms{0640});
}

TEST_CASE("symbolic links are written through") {
  const ScratchFolder folder;
  fs::create_directory(folder / "inner");
  fs::create_symlink("inner/second", folder / "first");
  fs::create_symlink("../real", folder / "inner/second");
  for (const char* text : {"made", "replaced"}) {
    io::write_text(folder / "first", text);
    CHECK(contents_of(folder / "real") == text);
    CHECK(fs::is_symlink(folder / "first"));
  }
  fs::create_symlink("loop", folder / "loop");
  CHECK(write_fails_with(folder / "loop", "too many levels of symbolic links"));
}

TEST_CASE("a target that cannot be a file is named with the cause") {
  const ScratchFolder folder;
  const std::string missing = folder / "no";
  CHECK(error_of([&] { io::write_text(missing + "/a.txt", ""); }) ==
        "cannot write " + missing + "/a.txt: there is no folder " + missing);
  CHECK(write_fails_with(folder.path(), "it is a folder"));
  CHECK(write_fails_with("", "empty name"));
  CHECK(files_in(folder.path()).empty());
}

TEST_CASE("a write that runs out of room leaves the old file") {
  const ArrayPtr array = make_array({40, 40}, Cells(1600, 0.25));
  for (const char* name : {"a.npy", "a.csv", "a.bmp"}) {
    const ScratchFolder folder;
    const Path file = folder.write(name, "old");
    CHECK(status_of_child([&] {
            const rlimit limit{1000, 1000};
            std::signal(SIGXFSZ, SIG_IGN);
            setrlimit(RLIMIT_FSIZE, &limit);
            return error_of([&] { io::write_array(file, *array, {}); }).ends_with("file too large");
          }) == 0);
    check_only_the_old_file(file);
  }
}

TEST_CASE("a process killed half way leaves the old file") {
  const ScratchFolder folder;
  const Path file = folder.write("a.txt", "old");
  CHECK(status_of_child([&] {
          io::OutputFile output(file);
          output.write("half");
          return raise(SIGKILL) == 0;
        }) == -SIGKILL);
  CHECK(contents_of(file) == "old");
  const io::Descriptor nameless(open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600));
  CHECK(files_in(folder.path()).size() == (nameless.is_open() ? 1 : 2));
}

TEST_CASE("a read-only file or folder is not written") {
  for (const auto& [file_mode, folder_mode] : {std::pair{0444, 0777}, std::pair{0666, 0555}}) {
    const ScratchFolder folder;
    const Path file = folder.write("a.txt", "old");
    chmod(file.c_str(), file_mode);
    chmod(folder.path().c_str(), folder_mode);
    CHECK(status_of_child([&] {
            constexpr uid_t kNobody = 65534;  // Root may write anything.
            return (geteuid() != 0 || seteuid(kNobody) == 0) && write_fails_with(file, "permission denied");
          }) == 0);
    chmod(folder.path().c_str(), 0700);
    check_only_the_old_file(file);
  }
}

TEST_CASE("pipes and devices are written directly") {
  const ScratchFolder folder;
  const Path pipe = folder / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const io::Descriptor reader(open(pipe.c_str(), O_RDONLY | O_NONBLOCK));
  io::write_text(pipe, "new");
  REQUIRE(fs::is_fifo(pipe));  // Else the lines below would replace the system's devices.
  std::string got(9, ' ');
  CHECK(::read(reader.get(), got.data(), got.size()) == 3);
  CHECK(got.starts_with("new"));

  CHECK_NOTHROW(io::write_text("/dev/null", "new"));
  CHECK(write_fails_with("/dev/full", "no space left on device"));
}

TEST_CASE("/dev/stdout keeps its place among printed text when it is a file") {
  CHECK(output_on(STDOUT_FILENO, [] {
          std::fputs("one ", stdout);
          io::write_text("/dev/stdout", "two ");
          std::fputs("three", stdout);
        }) == "one two three");
}

TEST_CASE("read_bytes reads up to its limit") {
  const ScratchFolder folder;
  const Path file = folder.write("a", "12345");
  CHECK(io::read_bytes(file, 5) == "12345");
  CHECK_HOLDS(error_of([&] { io::read_bytes(file, 4); }), "limit of 4 bytes");
  CHECK_HOLDS(error_of([&] { io::read_bytes("/dev/zero", 200'000); }), "limit of 200000 bytes");
  CHECK_HOLDS(error_of([&] { io::read_bytes(folder / "absent", 4); }), "absent: no such file or directory");
  CHECK_HOLDS(error_of([&] { io::read_bytes(folder.path(), 4); }), "it is a folder");
}

TEST_CASE("the ending tells the kind of file in any case") {
  CHECK(io::kind_of("a.NpY") == io::FileKind::npy);
  for (const char* name : {"a.csv", "a.TSV", "a.npy.txt"}) CHECK(io::kind_of(name) == io::FileKind::table);
  for (const char* name : {"a.png", "npy", "a.csv/b"}) CHECK(io::kind_of(name) == io::FileKind::picture);
}

}  // namespace
}  // namespace cnum::test
