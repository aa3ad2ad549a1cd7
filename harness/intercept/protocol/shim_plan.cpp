#include <cufault/base/replies.hpp>
#include <cufault/intercept/shim_plan.hpp>

namespace cufault {

std::string write_plan(const ShimPlan& plan) {
  std::string text = protocol::hello();
  for (const Message& settings : plan.tools) {
    text += encode(settings);
  }
  return text;
}

ShimPlan read_plan(std::string_view text) {
  ShimPlan plan;
  protocol::for_each_message(text, [&](const Message& message) { plan.tools.push_back(message); });
  return plan;
}

}  // namespace cufault
