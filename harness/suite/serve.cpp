#include <algorithm>

#include <cufault/model/bench_protocol.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/suite/detail/channel.hpp>
#include <cufault/suite/detail/serve.hpp>

#include "gpu_probe.hpp"
#include "registry.hpp"
#include "trial_state.hpp"

namespace cufault::detail {
namespace {

void list(const Channel& channel) {
  std::vector<CaseInfo> infos;
  for (Case& registered : registered_cases()) {
    infos.push_back(std::move(registered.info));
  }
  channel.send(protocol::listing(infos));
}

void run(const Channel& channel, const Request& request, Role role) {
  const std::vector<Case> cases = registered_cases();
  const auto wanted =
      std::ranges::find(cases, request.name, [](const Case& each) { return each.info.name; });
  if (wanted == cases.end()) {
    channel.send(protocol::broken("the suite has no case named " + request.name));
    return;
  }
  TrialState(channel, role, request.detector, wanted->info.needs.gpu).run(wanted->body);
}

}  // namespace

void serve(const Request& request) {
  const Channel channel;
  switch (request.kind) {
    case RequestKind::list: list(channel); break;
    case RequestKind::probe: channel.send(protocol::gpu(describe_gpu())); break;
    case RequestKind::health: channel.send(protocol::gpu(check_gpu())); break;
    case RequestKind::fault: run(channel, request, Role::fault); break;
    case RequestKind::control: run(channel, request, Role::control); break;
    // A suite that has benchmarks answers these before it comes here.
    case RequestKind::benchmarks: channel.send(protocol::benchmarks({})); break;
    case RequestKind::measure:
    case RequestKind::copy:
      channel.send(protocol::measurement({BenchStatus::error, "the suite has no benchmarks"}));
      break;
  }
}

}  // namespace cufault::detail
