#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <filesystem>

#include <cuda.h>

namespace cufault::test {

using Allocate = CUresult(CUdeviceptr*, std::size_t);
using Launch = CUresult(CUfunction, CUstream, void**);

/// In a library that is built from support/fake_framework.cpp.
inline void* function_of(const char* file, const char* name) {
  const auto folder = std::filesystem::canonical("/proc/self/exe").parent_path() / "frameworks";
  return dlsym(dlopen((folder / file).c_str(), RTLD_NOW), name);
}

inline Allocate* allocator_of(const char* file) {
  return reinterpret_cast<Allocate*>(function_of(file, "allocate"));
}

inline Launch* library_launcher(const char* file = "libcublas.so") {
  return reinterpret_cast<Launch*>(function_of(file, "launch"));
}

}  // namespace cufault::test
