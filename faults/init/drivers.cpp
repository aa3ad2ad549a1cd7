// A driver that is missing, or is not what it seems. Each shows on a machine without a GPU too.

#include <cstdlib>
#include <string>

#include "../support/fill.hpp"
#include "../support/fixtures.hpp"

namespace cufault::faults {
namespace {

/// An environment in which the loader meets that folder's libcuda.so.1 before the real one.
Variables first_on_library_path(const char* folder) {
  const char* const inherited = std::getenv("LD_LIBRARY_PATH");  // NOLINT(concurrency-mt-unsafe)
  const bool has_path = inherited != nullptr && *inherited != '\0';
  return {
      {"LD_LIBRARY_PATH", driver_fixture(folder) + (has_path ? std::string(":") + inherited : "")}};
}

void start_and_compute(Trial& trial) {
  skip_unless_fixtures_can_be_named();
  trial.init("cudaSetDevice", [] { return cudaSetDevice(0); });
  fill_and_verify(trial);
}

}  // namespace

CUFAULT_CASE(no_driver, {
    .name = "init/no_driver",
    .mistake = "There is no libcuda.so.1, as in a container that was started without --gpus.",
    .remedy = "Install the driver or pass it into the container: the error says 'insufficient' for "
              "'absent' too.",
    .expected = seen_on_h100(
        {.error = cudaErrorInsufficientDriver, .point = Point::init, .sticky = true}),
    .needs = {.gpu = GpuUse::control_only},
    .faulty_environment = {{"LD_AUDIT", driver_fixture("hide-driver.so")}},
}) {
  start_and_compute(trial);
}

CUFAULT_CASE(empty_driver_file, {
    .name = "init/empty_driver_file",
    .mistake = "An image built on a GPU node keeps an empty libcuda.so.1, which shadows the real "
               "one.",
    .remedy = "Delete the empty libcuda and libnvidia files from the image.",
    .expected = seen_on_h100(
        {.error = cudaErrorInsufficientDriver, .point = Point::init, .sticky = true}),
    .needs = {.gpu = GpuUse::control_only},
    .faulty_environment = first_on_library_path("empty"),
}) {
  start_and_compute(trial);
}

CUFAULT_CASE(stub_library, {
    .name = "init/stub_library",
    .mistake = "The toolkit's stubs folder, which is meant for linking, is on LD_LIBRARY_PATH.",
    .remedy = "Take the stubs folder off the run-time library path.",
    .expected = {.error = cudaErrorStubLibrary, .point = Point::init, .sticky = true},
    .needs = {.gpu = GpuUse::control_only},
    .faulty_environment = first_on_library_path("stub"),
}) {
  start_and_compute(trial);
}

CUFAULT_CASE(driver_older_than_runtime, {
    .name = "init/driver_older_than_runtime",
    .mistake = "The driver supports CUDA 11.4, and the program has the runtime of a later major "
               "version.",
    .remedy = "Upgrade the driver, or build with a toolkit of the major version that it supports.",
    .expected = {.error = cudaErrorInsufficientDriver, .point = Point::init, .sticky = true},
    .needs = {.gpu = GpuUse::control_only},
    .faulty_environment = first_on_library_path("old"),
}) {
  start_and_compute(trial);
}

}  // namespace cufault::faults
