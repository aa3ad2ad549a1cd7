// Modules that are loaded at run time, as a JIT compiler's are.

#include <array>
#include <string>

#include "../support/device.hpp"
#include "../support/fill.cuh"

namespace cufault::faults {
namespace {

/// A kernel `store(target)` that stores fill_value.
std::string store_ptx(const std::string& version, const std::string& target) {
  return ".version " + version + "\n.target " + target + R"(
.address_size 64
.visible .entry store(.param .u64 target) {
  .reg .u64 %address;
  ld.param.u64 %address, [target];
  st.u32 [%address], )" +
         std::to_string(fill_value) + R"(;
  ret;
}
)";
}

void load_and_run(Trial& trial, const std::string& image) {
  Buffer<int> value = zeros(trial, 1);  // This also makes the context that the module goes into.
  CUmodule module = nullptr;
  trial.call("cuModuleLoadData", [&] {
    return driver_function<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module, image.c_str());
  });
  CUfunction kernel = nullptr;
  trial.call("cuModuleGetFunction", [&] {
    return driver_function<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(&kernel, module,
                                                                                 "store");
  });
  int* target = value.data();
  std::array<void*, 1> arguments{static_cast<void*>(&target)};
  trial.launch([&] {
    return driver_function<decltype(cuLaunchKernel)>("cuLaunchKernel")(
        kernel, 1, 1, 1, 1, 1, 1, 0, trial.stream(), arguments.data(), nullptr);
  });
  sync_and_verify_filled(trial, value);
}

}  // namespace

CUFAULT_CASE(ptx_newer_than_driver, {
    .name = "architecture/ptx_newer_than_driver",
    .mistake = "The PTX comes from a toolkit that is newer than the driver's JIT compiler.",
    .remedy = "Upgrade the driver, or ship machine code, which needs no JIT compiler.",
    .expected = {.error = cudaErrorUnsupportedPtxVersion,
                 .point = Point::call,
                 .step = "cuModuleLoadData"},
}) {
  load_and_run(trial, store_ptx(trial.faulty() ? "99.0" : "7.0", "sm_50"));
}

CUFAULT_CASE(ptx_cut_short, {
    .name = "architecture/ptx_cut_short",
    .mistake = "A PTX file is read from a cache while it is still being written.",
    .remedy = "Write cache files under another name, and rename them when they are whole.",
    .expected = {.error = cudaErrorInvalidPtx, .point = Point::call, .step = "cuModuleLoadData"},
}) {
  const std::string ptx = store_ptx("7.0", "sm_50");
  load_and_run(trial, trial.faulty() ? ptx.substr(0, ptx.find("st.u32")) : ptx);
}

}  // namespace cufault::faults
