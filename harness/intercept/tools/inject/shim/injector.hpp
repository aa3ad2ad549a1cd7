#pragma once

#include <memory>

#include <cufault/inject/messages.hpp>
#include <cufault/shim/tool.hpp>

namespace cufault::shim {

/// An injector for rules that begin while the program runs. Its caller hands it the events that it
/// wants. Throws a CommandError for a bad rule.
std::unique_ptr<Tool> make_late_injector(const InjectSettings& settings, Session& session,
                                         InjectCounters& counters);

}  // namespace cufault::shim
