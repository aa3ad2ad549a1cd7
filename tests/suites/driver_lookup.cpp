// Reaches the driver as the CUDA runtime does: it links to none, and asks for each function.
// Usage: driver_lookup LIBRARY legacy|per-thread

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <string_view>

#include <cuda.h>

namespace {

decltype(cuGetProcAddress_v2)* get_address = nullptr;
cuuint64_t flags = CU_GET_PROC_ADDRESS_LEGACY_STREAM;

template <class Function>
Function* look_up(const char* name) {
  void* function = nullptr;
  get_address(name, &function, CUDA_VERSION, flags, nullptr);
  return reinterpret_cast<Function*>(function);
}

}  // namespace

#define DRIVER(name) look_up<decltype(name)>(#name)

int main(int count, char** arguments) {
  void* const library = count == 3 ? dlopen(arguments[1], RTLD_NOW) : nullptr;
  if (library == nullptr) {
    return 2;
  }
  if (std::string_view(arguments[2]) == "per-thread") {
    flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  }
  get_address = reinterpret_cast<decltype(get_address)>(dlsym(library, "cuGetProcAddress_v2"));
  get_address = DRIVER(cuGetProcAddress);  // The runtime does this too.

  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction idle = nullptr;
  CUdeviceptr buffer = 0;
  std::array<unsigned char, 4> bytes{};
  DRIVER(cuInit)(0);
  DRIVER(cuDevicePrimaryCtxRetain)(&context, 0);
  DRIVER(cuCtxSetCurrent)(context);
  DRIVER(cuModuleLoadData)(&module, "an image");
  DRIVER(cuModuleGetFunction)(&idle, module, "idle");
  std::printf("alloc %d\n", DRIVER(cuMemAlloc)(&buffer, bytes.size()));  // @alloc
  std::printf("upload %d\n", DRIVER(cuMemcpyHtoD)(buffer, bytes.data(), bytes.size()));
  std::printf("launch %d\n",
              DRIVER(cuLaunchKernel)(idle, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  std::printf("stream-sync %d\n", DRIVER(cuStreamSynchronize)(nullptr));
  std::printf("unknown %s\n", look_up<void()>("cuUnknown") == nullptr ? "absent" : "present");
}
