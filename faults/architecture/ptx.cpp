// PTX that the driver's JIT compiler refuses.

#include "../support/expectations.hpp"
#include "../support/toolkit.hpp"
#include "modules.hpp"

namespace cufault::faults {

CUFAULT_CASE(ptx_newer_than_driver, {
    .name = "architecture/ptx_newer_than_driver",
    .mistake = "The PTX comes from a toolkit that is newer than the driver's JIT compiler.",
    .remedy = "Upgrade the driver, or ship machine code, which needs no JIT compiler.",
    .expected = failed_call(cudaErrorUnsupportedPtxVersion, "cuModuleLoadData"),
}) {
  load_and_run(trial, store_ptx({.version = trial.faulty() ? "99.0" : "7.0"}));
}

CUFAULT_CASE(ptx_cut_short, {
    .name = "architecture/ptx_cut_short",
    .mistake = "A PTX file is read from a cache while it is still being written.",
    .remedy = "Write cache files under another name, and rename them when they are complete.",
    .expected = failed_call(cudaErrorInvalidPtx, "cuModuleLoadData"),
}) {
  const std::string ptx = store_ptx();
  load_and_run(trial, trial.faulty() ? ptx.substr(0, ptx.find("st.u32")) : ptx);
}

CUFAULT_CASE(wgmma_without_a_target, {
    .name = "architecture/wgmma_without_a_target",
    .mistake = "Code that uses Hopper's wgmma instructions is compiled for sm_90.",
    .remedy = "Compile it for sm_90a.",
    .expected = failed_call(cudaErrorInvalidPtx),
}) {
  if (capability() != 90) {
    Trial::skip("only compute capability 9.0 has wgmma");
  }
  load_and_run(trial,
               store_ptx({.version = "8.0",
                          .target = trial.faulty() ? "sm_90" : "sm_90a",
                          .others = ".entry never_launched() { wgmma.fence.sync.aligned; }"}));
}

CUFAULT_CASE(a_target_of_another_gpu, {
    .name = "architecture/a_target_of_another_gpu",
    .mistake = "PTX for an `a` target is shipped as the fallback, but it runs on that one "
               "architecture only.",
    .remedy = "Ship PTX without the suffix beside it.",
    .expected = seen_on_h100(failed_call(cudaErrorInvalidPtx)),
}) {
  const bool is_hopper = capability() == 90;
  if (is_hopper && driver_version() < 12080) {
    Trial::skip("the driver knows no `a` target but this GPU's own");
  }
  const PtxOptions foreign = is_hopper ? PtxOptions{"8.7", "sm_100a"} : PtxOptions{"8.0", "sm_90a"};
  load_and_run(trial, store_ptx(trial.faulty() ? foreign : PtxOptions{}));
}

CUFAULT_CASE(device_function_not_linked, {
    .name = "architecture/device_function_not_linked",
    .mistake = "PTX that calls a device function of another module is loaded by itself.",
    .remedy = "Compile the function into the same module, or link the two with nvJitLink first.",
    .expected = seen_on_h100(failed_call(cudaErrorInvalidPtx)),
}) {
  const std::string helper = trial.faulty() ? ".extern .func helper();" : ".func helper() { ret; }";
  load_and_run(trial, store_ptx({.others = helper + "\n.entry never_launched() { call helper; }"}));
}

}  // namespace cufault::faults
