// Driver functions that are looked up at run time. One name may stand for several versions.

#include "../support/driver.hpp"
#include "../support/expectations.hpp"

namespace cufault::faults {
namespace {

/// Null if the driver has none of that name and version.
void* look_up(Trial& trial, const char* name, int version) {
  void* function = nullptr;
  CUdriverProcAddressQueryResult status{};
  trial.call(std::string("look up ") + name, [&] {
    return CUFAULT_DRIVER(cuGetProcAddress)(name, &function, version, CU_GET_PROC_ADDRESS_DEFAULT,
                                            &status);
  });
  return function;
}

void allocate_with(Trial& trial, void* function) {
  trial.verify("the function is found", function != nullptr);
  check(cudaSetDevice(0), "cudaSetDevice");
  CUdeviceptr memory = 0;
  trial.call("cuMemAlloc",
             [&] { return reinterpret_cast<decltype(cuMemAlloc)*>(function)(&memory, 4000); });
  trial.verify("the allocation has an address", memory != 0);
}

}  // namespace

CUFAULT_CASE(dlsym_finds_first_version, {
    .name = "upgrades/dlsym_finds_first_version",
    .mistake = "dlsym is asked for cuMemAlloc, and finds the 32-bit version that cuda.h replaced "
               "with cuMemAlloc_v2.",
    .remedy = "Look functions up with cuGetProcAddress, and the version that you wrote the call "
              "for.",
    .expected = seen_on_h100(
        may_go_unreported(failed_call(CUDA_ERROR_INVALID_CONTEXT, "cuMemAlloc"))),
}) {
  allocate_with(trial, trial.faulty() ? driver_function<void>("cuMemAlloc")
                                      : look_up(trial, "cuMemAlloc", 12000));
}

CUFAULT_CASE(entry_point_with_suffix, {
    .name = "upgrades/entry_point_with_suffix",
    .mistake = "cuGetProcAddress is asked for cuMemAlloc_v2, and succeeds with a null pointer.",
    .remedy = "Give the name without its suffix, and check the pointer as well as the result.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  allocate_with(trial, look_up(trial, trial.faulty() ? "cuMemAlloc_v2" : "cuMemAlloc", 12000));
}

CUFAULT_CASE(entry_point_of_newer_version, {
    .name = "upgrades/entry_point_of_newer_version",
    .mistake = "A call that was written for 11.0 looks its function up with the toolkit's version, "
               "and gets one with other arguments.",
    .remedy = "Pass the version that the call was written for, as a number.",
    .expected = seen_on_h100(silent_damage()),
    .risk = Risk::quiet,
}) {
  // cuCtxCreate gained two arguments in 11.4. It is only compared, never called.
  const void* const function = look_up(trial, "cuCtxCreate", trial.faulty() ? 12000 : 11000);
  trial.evidence("it takes five arguments", function == driver_function<void>("cuCtxCreate_v3"));
  trial.verify("it takes three arguments", function == driver_function<void>("cuCtxCreate_v2"));
}

}  // namespace cufault::faults
