#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/doctor_facts.hpp>

// cufault's side of the probe, the child program that loads NVIDIA's libraries.

namespace cufault::probe {

/// Only the part that answers the question is meaningful.
struct Reply {
  doctor::DriverView driver{};
  doctor::NvmlFacts nvml{};
  std::vector<doctor::Runtime> runtimes{};
};

/// Asks in a child process, since a broken driver may crash or hang. The probe makes no context.
/// `question` is "driver", "cards" or "runtimes". Throws if the probe is not installed.
Reply ask(const std::string& question, Variables environment, Seconds timeout,
          const StopFlag& stop);

/// Parses the probe's messages. `end` is how its process ended.
Reply read_reply(std::string_view text, const ProcessEnd& end);

}  // namespace cufault::probe
