#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

#include "backends/base/error.h"
#include "backends/cuda/jit/compiler.h"

namespace cnum::cuda {
namespace {

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw Error(std::string("NVRTC failed: ") + nvrtcGetErrorString(result));
}

class Program {
 public:
  explicit Program(const std::string& source) {
    check(nvrtcCreateProgram(&program_, source.c_str(), "generated.cu", 0, nullptr, nullptr));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { nvrtcDestroyProgram(&program_); }

  bool compile(const std::vector<std::string>& options) const {
    std::vector<const char*> words(options.size());
    std::ranges::transform(options, words.begin(), &std::string::c_str);
    return nvrtcCompileProgram(program_, static_cast<int>(words.size()), words.data()) == NVRTC_SUCCESS;
  }

  std::string part(decltype(&nvrtcGetPTXSize) size_of, decltype(&nvrtcGetPTX) copy) const {
    std::size_t size = 0;
    check(size_of(program_, &size));
    std::string bytes(size, '\0');
    if (size > 0) check(copy(program_, bytes.data()));
    return bytes;
  }

 private:
  nvrtcProgram program_ = nullptr;
};

// The number before the first `unit` in ptxas's report, or 0.
int count_before(const std::string& log, std::string_view unit) {
  const std::size_t end = log.find(unit);
  if (end == std::string::npos) return 0;
  return static_cast<int>(std::strtol(&log[log.find_last_not_of("0123456789", end - 1) + 1], nullptr, 10));
}

class Nvrtc final : public Compiler {
 public:
  explicit Nvrtc(int capability) {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()));  // In ascending order.
    std::erase_if(known, [&](int architecture) { return architecture > capability; });
    if (known.empty()) throw Error("this NVRTC is too new for compute capability " + std::to_string(capability));
    // For a card that is newer than NVRTC, the driver compiles PTX.
    gives_ptx_ = known.back() != capability;
    options_.push_back((gives_ptx_ ? "-arch=compute_" : "-arch=sm_") + std::to_string(known.back()));
  }

  std::string identity() const override {
    int major = 0;
    int minor = 0;
    check(nvrtcVersion(&major, &minor));
    std::string text = "NVRTC " + std::to_string(major) + "." + std::to_string(minor);
    for (const std::string& option : options_) text += " " + option;
    return text;
  }

  Binary compile(const std::string& source) const override {
    const Program program(source);
    const bool is_compiled = program.compile(options_);
    const std::string log = program.part(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    if (!is_compiled) throw Error("NVRTC refuses a kernel: " + log);
    const std::string ptx = program.part(nvrtcGetPTXSize, nvrtcGetPTX);
    return {gives_ptx_ ? ptx : program.part(nvrtcGetCUBINSize, nvrtcGetCUBIN),
            count_before(log, " bytes spill stores") > 0, count_before(log, " registers"), ptx};
  }

 private:
  // A multiply and an add fuse only where the source says so, as in the kernels that nvcc compiles.
  std::vector<std::string> options_{"-std=c++17", "--fmad=false", "--ptxas-options=-v"};
  bool gives_ptx_ = false;
};

}  // namespace

Compiler* cnum_open_nvrtc(int capability) { return new Nvrtc(capability); }

}  // namespace cnum::cuda
