// Contexts that ask for a share of the GPU. None of this changes a setting of the GPU itself.

#include "../support/driver.hpp"
#include "../support/fill.hpp"

namespace cufault::faults {

CUFAULT_CASE(affinity_without_mps, {
    .name = "api/affinity_without_mps",
    .mistake = "A context asks for a number of multiprocessors, which works only under MPS.",
    .remedy = "Ask cuDeviceGetExecAffinitySupport first, or use a green context.",
    .expected = {.error = CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY, .point = Point::init},
}) {
  check_driver(CUFAULT_DRIVER(cuInit)(0), "cuInit");
  int supported = 0;
  check_driver(
      CUFAULT_DRIVER(cuDeviceGetExecAffinitySupport)(&supported, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0),
      "cuDeviceGetExecAffinitySupport");
  if (supported != 0) {
    Trial::skip("MPS is on, so the request is legal");
  }
  CUexecAffinityParam share{CU_EXEC_AFFINITY_TYPE_SM_COUNT, {{8}}};
  CUcontext context = nullptr;
  trial.init("cuCtxCreate", [&] {
    return driver_function<CUresult(CUcontext*, CUexecAffinityParam*, int, unsigned, CUdevice)>(
        "cuCtxCreate_v3")(&context, trial.faulty() ? &share : nullptr, trial.faulty() ? 1 : 0, 0,
                          0);
  });
  fill_and_verify(trial);
}

#if CUDA_VERSION >= 12040
namespace {

CUdevResource all_multiprocessors() {
  check_driver(CUFAULT_DRIVER(cuInit)(0), "cuInit");
  CUdevResource all{};
  check_driver(CUFAULT_DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM),
               "cuDeviceGetDevResource");
  return all;
}

CUdevResource split_off(Trial& trial, const std::string& step, const CUdevResource& from,
                        unsigned count) {
  CUdevResource group{};
  unsigned groups = 1;
  trial.call(step, [&] {
    return CUFAULT_DRIVER(cuDevSmResourceSplitByCount)(&group, &groups, &from, nullptr, 0, count);
  });
  trial.verify("the group is large enough", group.sm.smCount >= count);
  return group;
}

}  // namespace

CUFAULT_CASE(split_of_a_split, {
    .name = "api/split_of_a_split",
    .mistake = "A group of multiprocessors for a green context is split again.",
    .remedy = "Split the device's resource into all the groups at once.",
    .expected = seen_on_h100(
        failed_call(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION, "second split")),
}) {
  const CUdevResource all = all_multiprocessors();
  const CUdevResource half = split_off(trial, "first split", all, all.sm.smCount / 2);
  split_off(trial, "second split", trial.faulty() ? half : all, all.sm.smCount / 4);
}

CUFAULT_CASE(split_of_a_hand_made_resource, {
    .name = "api/split_of_a_hand_made_resource",
    .mistake = "A resource for a green context is filled in by hand, with only its count of "
               "multiprocessors.",
    .remedy = "Get the resource from cuDeviceGetDevResource.",
    .expected = seen_on_h100(failed_call(CUDA_ERROR_INVALID_RESOURCE_TYPE)),
}) {
  const CUdevResource all = all_multiprocessors();
  CUdevResource by_hand{};
  by_hand.sm.smCount = all.sm.smCount;
  split_off(trial, "split", trial.faulty() ? by_hand : all, all.sm.smCount / 2);
}
#endif

}  // namespace cufault::faults
