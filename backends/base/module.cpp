#include "backends/base/module.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "backends/base/error.h"

namespace cnum {
namespace {

std::filesystem::path folder_of_this_code() {
  Dl_info unused;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&folder_of_this_code), &unused, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  // The main program has no name in the link map, and argv[0] need not be a path.
  const bool in_library = object != nullptr && *object->l_name != '\0';
  std::error_code ignored;
  return std::filesystem::canonical(in_library ? object->l_name : "/proc/self/exe", ignored).parent_path();
}

}  // namespace

void* symbol_in_module(const std::string& module, const char* symbol) {
  void* handle = dlopen((folder_of_this_code() / ("lib" + module + ".so")).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) throw Error("the module " + module + " does not load: " + dlerror());
  return address;
}

}  // namespace cnum
