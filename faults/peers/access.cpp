// Several GPUs in one process.

#include "../support/fill.hpp"
#include "../support/thread.hpp"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

void use_device(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }

/// Leaves device 0 current.
Buffer<int> buffer_on(int device, const std::vector<int>& contents = std::vector<int>(1000)) {
  use_device(device);
  Buffer<int> buffer(contents, cudaStreamLegacy);
  use_device(0);
  return buffer;
}

void skip_unless_peers() {
  int can_reach = 0;
  check(cudaDeviceCanAccessPeer(&can_reach, 0, 1), "cudaDeviceCanAccessPeer");
  if (can_reach == 0) {
    Trial::skip("GPU 0 cannot reach the memory of GPU 1");
  }
}

void enable_peer(Trial& trial, int peer, const std::string& step = "cudaDeviceEnablePeerAccess") {
  trial.call(step, [&] { return cudaDeviceEnablePeerAccess(peer, 0); });
}

void fill_on_device_1(Trial& trial) {
  Buffer<int> values = buffer_on(1);
  launch_fill(trial, values.data(), values.size());
  sync_and_verify_filled(trial, values);
}

}  // namespace

CUFAULT_CASE(peer_access_to_itself, {
    .name = "peers/peer_access_to_itself",
    .mistake = "A loop that enables peer access to every GPU does not leave out the current one.",
    .remedy = "Skip the current device, and any that cudaDeviceCanAccessPeer denies.",
    .expected = seen_on_h100(failed_call(cudaErrorPeerAccessUnsupported)),
}) {
  use_device(0);
  if (trial.faulty()) {
    enable_peer(trial, 0);
  }
  fill_and_verify(trial);
}

CUFAULT_CASE(access_not_enabled, {
    .name = "peers/access_not_enabled",
    .mistake = "A kernel on one GPU is given memory of another, without peer access.",
    .remedy = "Call cudaDeviceEnablePeerAccess from the GPU that runs the kernel.",
    .expected = untried(may_go_unreported(illegal_address())),
    .needs = {.devices = 2},
}) {
  skip_unless_peers();
  if (!trial.faulty()) {
    enable_peer(trial, 1);
  }
  fill_on_device_1(trial);
}

CUFAULT_CASE(access_enabled_twice, {
    .name = "peers/access_enabled_twice",
    .mistake = "Two libraries each enable the same peer access.",
    .remedy = "Take this error for success, and clear it with cudaGetLastError.",
    .expected = untried(failed_call(cudaErrorPeerAccessAlreadyEnabled, "second library")),
    .needs = {.devices = 2},
}) {
  skip_unless_peers();
  enable_peer(trial, 1, "first library");
  if (trial.faulty()) {
    enable_peer(trial, 1, "second library");
  } else {
    const cudaError_t again = cudaDeviceEnablePeerAccess(1, 0);
    trial.verify("the error is cleared", cudaGetLastError() == again);
  }
  fill_on_device_1(trial);
}

CUFAULT_CASE(access_disabled_but_never_enabled, {
    .name = "peers/access_disabled_but_never_enabled",
    .mistake = "Clean-up code disables peer access that set-up had left off.",
    .remedy = "Disable only what you enabled.",
    .expected = untried(failed_call(cudaErrorPeerAccessNotEnabled, "cudaDeviceDisablePeerAccess")),
    .needs = {.devices = 2},
}) {
  skip_unless_peers();
  if (!trial.faulty()) {
    enable_peer(trial, 1);
  }
  trial.call("cudaDeviceDisablePeerAccess", [] { return cudaDeviceDisablePeerAccess(1); });
  fill_and_verify(trial);
}

CUFAULT_CASE(worker_starts_on_device_0, {
    .name = "peers/worker_starts_on_device_0",
    .mistake = "The main thread selects GPU 1, and a worker that it starts allocates on GPU 0.",
    .remedy = "Call cudaSetDevice at the start of each thread.",
    .expected = untried(wrong_result()),
    .needs = {.devices = 2},
    .risk = Risk::quiet,
}) {
  use_device(1);
  const Buffer<int> values = on_new_thread([&] {
    if (!trial.faulty()) {
      use_device(1);
    }
    return Buffer<int>(1000);
  });
  use_device(0);
  cudaPointerAttributes place{};
  check(cudaPointerGetAttributes(&place, values.data()), "cudaPointerGetAttributes");
  trial.verify("the memory is on GPU 1", place.device == 1);
}

// Its control verifies a copy between each pair of GPUs, in both directions.
CUFAULT_CASE(copy_with_ends_swapped, {
    .name = "peers/copy_with_ends_swapped",
    .mistake = "cudaMemcpyPeer is given its source first, so the data is overwritten and never "
               "arrives.",
    .remedy = "Give the destination and its device first, as memcpy does.",
    .expected = untried(wrong_result()),
    .needs = {.devices = 2},
    .risk = Risk::quiet,
}) {
  constexpr std::size_t size = std::size_t{1} << 20U;
  int devices = 0;
  check(cudaGetDeviceCount(&devices), "cudaGetDeviceCount");
  for (int pair = 0; pair < devices * devices; ++pair) {
    const int from = pair / devices;
    const int to = pair % devices;
    if (from == to) {
      continue;
    }
    const std::string route = "GPU " + std::to_string(from) + " to GPU " + std::to_string(to);
    const std::vector<int> sent = counting(size, pair);
    Buffer<int> source = buffer_on(from, sent);
    Buffer<int> target = buffer_on(to, std::vector<int>(size));
    trial.call("copy from " + route, [&] {
      return trial.faulty()
                 ? cudaMemcpyPeer(source.data(), from, target.data(), to, source.bytes())
                 : cudaMemcpyPeer(target.data(), to, source.data(), from, source.bytes());
    });
    use_device(to);  // The copy is ordered with the work of both GPUs.
    const bool arrived = target.to_host(cudaStreamLegacy) == sent;
    use_device(0);
    trial.verify("the data arrives from " + route, arrived);
  }
}

}  // namespace cufault::faults
