#pragma once

#include <dlfcn.h>

namespace cufault {

/// A function of a shared library that may not be installed, or null. The library stays loaded.
template <class Function>
Function* find_function(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_NOW);
  return handle == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(handle, name));
}

}  // namespace cufault
