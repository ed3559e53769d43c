#include "backends/cuda/jit/compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <vector>

#include "backends/base/module.h"
#include "backends/base/temporary_folder.h"
#include "backends/cuda/jit/prelude.h"

namespace cnum::cuda {
namespace {

std::string contents_of(const std::string& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

// What the program prints. Throws Error if it fails.
std::string output_of(std::vector<std::string> command, const TemporaryFolder& folder) {
  const std::string log = folder.file("log");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.front(), &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw Error("the compiler c++ does not start: " + std::generic_category().message(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0) throw Error("the compiler c++ failed: " + contents_of(log));
  return contents_of(log);
}

class HostCompiler final : public Compiler {
 public:
  HostCompiler() : version_(output_of({"c++", "--version"}, TemporaryFolder())) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma")) command_.emplace_back("-mfma");
#endif
#ifdef __SANITIZE_ADDRESS__
    command_.insert(command_.end(), {"-fsanitize=address", "--param=asan-instrumentation-with-call-threshold=0"});
#endif
  }

  std::string identity() const override {
    std::string text = version_ + std::string(emulated_thread_text());
    for (const std::string& word : command_) text += " " + word;
    return text;
  }

  Binary compile(const std::string& source) const override {
    const TemporaryFolder folder;
    std::ofstream(folder.file("kernel.cpp")) << "#define CNUM_SITE_FILE nullptr\n" << emulated_thread_text() << source;
    std::vector<std::string> command = command_;
    command.insert(command.end(), {"-o", folder.file("kernel.so"), folder.file("kernel.cpp")});
    output_of(std::move(command), folder);
    return {contents_of(folder.file("kernel.so"))};
  }

 private:
  std::string version_;
  std::vector<std::string> command_{"c++",
                                    "-std=c++20",
                                    "-O1",
                                    "-w",
                                    "-fPIC",
                                    "-shared",
                                    "-ffp-contract=off",
                                    "-fno-exceptions",
                                    "-fno-math-errno",
                                    "-fvisibility=hidden"};
};

}  // namespace

std::unique_ptr<Compiler> open_nvrtc(int capability) {
  return std::unique_ptr<Compiler>(CNUM_IN_MODULE("cnum_nvrtc", cnum_open_nvrtc)(capability));
}

std::unique_ptr<Compiler> open_host_compiler() { return std::make_unique<HostCompiler>(); }

}  // namespace cnum::cuda
