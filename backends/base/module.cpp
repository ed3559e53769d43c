#include "backends/base/module.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "backends/base/error.h"

namespace cnum {
namespace {

std::filesystem::path folder_of_this_code() {
  Dl_info unused;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&folder_of_this_code), &unused, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  // The main program has no name in the link map, and argv[0] need not be a path.
  const bool in_library = object != nullptr && *object->l_name != '\0';
  std::error_code failure;
  const std::filesystem::path file =
      std::filesystem::canonical(in_library ? object->l_name : "/proc/self/exe", failure);
  if (!failure) return file.parent_path();
  // A bare chroot has no /proc. The loader then takes the program's folder from here, too.
  const char* origin = std::getenv("LD_ORIGIN_PATH");
  return origin != nullptr ? origin : "";
}

}  // namespace

void* symbol_in_module(const std::string& module, const char* symbol) {
  const std::filesystem::path file = folder_of_this_code() / ("lib" + module + ".so");
  // The parts that a portable wheel leaves out.
  static const std::map<std::string, std::string> kParts{
      {"cnum_video", "video"}, {"cnum_transport", "MPI"}, {"cnum_windows", "windows"}};
  if (std::error_code ignored; kParts.contains(module) && !std::filesystem::exists(file, ignored))
    throw Error("this cnum was packed without " + kParts.at(module) +
                "; to get that, run tools/install --python in a checkout of its source");
  void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) {
    const bool needs_toolkit = module == "cnum_nvrtc" || module == "cnum_cufft";
    throw Error("the module " + module + " does not load: " + dlerror() +
                (needs_toolkit ? "; under pip, install cnum[cuda]" : ""));
  }
  return address;
}

}  // namespace cnum
