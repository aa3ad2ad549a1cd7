#include <string>

#include <cufault/diagnose/doctor.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/gpu.hpp>
#include <cufault/record/json_writing.hpp>
#include <cufault/record/version.hpp>

namespace cufault::doctor {
namespace {

Json version_json(int version) { return version == 0 ? Json() : Json(cuda_version_text(version)); }

Json check_json(const Check& check) {
  return {{"topic", name_of(check.topic)},
          {"status", name_of(check.status)},
          {"kind", check.kind},
          {"text", check.text},
          {"cause", text_or_null(check.cause)},
          {"remedy", text_or_null(check.remedy)},
          {"commands", check.commands},
          {"cases", check.cases}};
}

Json driver_json(const Facts& facts) {
  const DriverView& driver = facts.driver;
  const auto& module = facts.kernel_module;
  return {{"state", name_of(driver.state)},
          {"error", driver.error == 0 ? Json() : Json(error_name(driver.error))},
          {"kernel_module", module ? Json(module->version) : Json()},
          {"open_kernel_module", module ? Json(module->open) : Json()},
          {"libcuda", or_null(libcuda_version(driver.libcuda))},
          {"libcuda_path", text_or_null(driver.libcuda)},
          {"driver_api", version_json(driver.driver_version)}};
}

Json gpu_json(const VisibleGpu& gpu) {
  return {{"name", gpu.name},
          {"compute_capability", capability_text(gpu.capability)},
          {"uuid", text_or_null(gpu.uuid)},
          {"pci", text_or_null(gpu.pci)},
          {"memory", gpu.memory == 0 ? Json() : Json(gpu.memory)},
          {"compute_mode", name_of(gpu.mode)}};
}

Json peer_json(const PeerAccess& peer) {
  return {{"from", peer.from}, {"to", peer.to}, {"access", or_null(peer.possible)}};
}

Json runtime_json(const Runtime& runtime) {
  return {{"source", name_of(runtime.source)},
          {"version", version_json(runtime.version)},
          {"path", text_or_null(runtime.path)}};
}

Json nvcc_json(const Nvcc& nvcc) {
  return {{"source", name_of(nvcc.source)},
          {"version", version_json(nvcc.version)},
          {"path", nvcc.path}};
}

Json xid_json(const LoggedXid& logged) {
  return {{"xid", logged.xid},
          {"pci", logged.pci},
          {"seconds_ago", to_thousandths(logged.age.count())}};
}

}  // namespace

std::string examination_json(const Facts& facts, const Examination& examination) {
  const Status worst = examination.worst;
  return dump({{"format", "cufault-doctor"},
               {"version", 1},
               {"verdict", name_of(worst <= Status::unknown ? Status::ok : worst)},
               {"headline", examination.headline},
               {"exit_code", examination.exit_code},
               {"host", facts.host},
               {"cufault", version()},
               {"checks", array_of(examination.checks, check_json)},
               {"driver", driver_json(facts)},
               {"gpus", array_of(facts.driver.gpus, gpu_json)},
               {"peers", array_of(facts.driver.peers, peer_json)},
               {"runtimes", array_of(facts.runtimes, runtime_json)},
               {"nvcc", array_of(facts.nvccs, nvcc_json)},
               {"xids", facts.xids ? array_of(facts.xids->xids, xid_json) : Json()}});
}

}  // namespace cufault::doctor
