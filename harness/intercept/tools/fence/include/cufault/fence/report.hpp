#pragma once

#include <cufault/fence/messages.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/launcher/tool_command.hpp>

namespace cufault {

void add_fence_to(ShimPlan& plan, const FenceSettings& settings);

ToolReport fence_report(const ProgramRun& run, const FenceSettings& settings);

}  // namespace cufault
