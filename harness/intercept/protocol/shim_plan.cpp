#include <cufault/base/replies.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/model/protocol.hpp>

namespace cufault {
namespace {

constexpr auto plan_fields = [](auto& field, auto& plan) {
  field("rule", plan.rules);
  field("lists_sites", plan.lists_sites);
  field("probe_at", plan.probe_at);
};

constexpr auto fence_fields = [](auto& field, auto& fence) {
  field("side", fence.side);
  field("alignment", fence.alignment);
  field("blocking", fence.blocking);
  field("max_extra_bytes", fence.max_extra_bytes);
  field("except", fence.excepted_sites);
};

}  // namespace

std::string write_plan(const ShimPlan& plan) {
  return protocol::hello() + protocol::write("plan", plan, plan_fields) +
         (plan.fence ? protocol::write("fence", *plan.fence, fence_fields) : "");
}

ShimPlan read_plan(std::string_view text) {
  ShimPlan plan;
  protocol::for_each_message(text, [&](const Message& message) {
    if (message.kind == "plan") {
      plan = protocol::read<ShimPlan>(message, plan_fields);
    } else if (message.kind == "fence") {
      plan.fence = protocol::read<FenceSettings>(message, fence_fields);
    }
  });
  return plan;
}

}  // namespace cufault
