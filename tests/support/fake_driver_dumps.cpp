// Core dumps. As with the real driver, the GPU stops while one is written and then runs on. The
// error comes only later, and that of an assert is then a launch failure.

#include <cstdio>
#include <fstream>
#include <thread>
#include <utility>

#include "core_dumps.hpp"
#include "fake_driver.hpp"

namespace cufault::test::driver {
namespace {

struct DumpSettings {
  bool is_armed = false;
  bool has_dumped = false;
  std::string file;
};

DumpSettings& dump_settings() {
  static auto* const only = new DumpSettings;
  return *only;
}

}  // namespace

CUresult raise_fault(const KernelFault& fault) {
  DumpSettings& settings = dump_settings();
  if (!settings.is_armed) {
    if (fault.error == CUDA_ERROR_ASSERT) {
      std::fprintf(stderr,
                   "fake.cu:7: %s: block: [0,0,0], thread: [0,0,0] Assertion `fake` failed.\n",
                   fault.symbol.c_str());
    }
    return fault.error;
  }
  if (!std::exchange(settings.has_dumped, true)) {
    const bool is_assert = fault.error == CUDA_ERROR_ASSERT;
    std::ofstream(settings.file) << core_dump_of(
        {fault.symbol, is_assert, fault.address, fault.readers, env_number("FAKE_NO_LINES") == 0});
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    set_fault(is_assert ? CUDA_ERROR_LAUNCH_FAILED : fault.error, std::chrono::milliseconds(200));
  }
  return CUDA_SUCCESS;
}

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): the driver's interface.
// Under another name, since only some toolkits declare it.
CUresult set_dump_attribute(int attribute, const void* value,
                            std::size_t* bytes) __asm__("cuCoredumpSetAttributeGlobal");
CUresult set_dump_attribute(int attribute, const void* value, std::size_t* /*bytes*/) {
  constexpr int enable_on_exception = 1;
  constexpr int file = 5;
  if (env_number("FAKE_CORE_DUMPS") == 0) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  const Lock lock = lock_driver();
  if (attribute == enable_on_exception) {
    dump_settings().is_armed = *static_cast<const bool*>(value);
  } else if (attribute == file) {
    dump_settings().file = static_cast<const char*>(value);
  }
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

}  // namespace cufault::test::driver
