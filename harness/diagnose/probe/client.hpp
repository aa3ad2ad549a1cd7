#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/message.hpp>
#include <cufault/base/number.hpp>
#include <cufault/diagnose/driver_view.hpp>

// The parent's side of the probe, the program that loads NVIDIA's libraries in cufault's place.

namespace cufault::probe {

struct Reply {
  std::vector<Message> messages{};       ///< Those that came, also before a failure.
  std::optional<std::string> failure{};  ///< As "ran out of time".
};

/// `question` is one of those that main.cpp lists. Throws if the probe is not installed.
Reply ask(const std::string& question, Variables environment, Seconds timeout,
          const StopFlag& stop);

/// Reads what the probe wrote before it ended so.
Reply read_reply(std::string_view text, const ProcessEnd& end);

DriverView to_driver_view(const Reply& reply);

/// Empty if the message has no such field.
std::string text_in(const Message& message, std::string_view key);

template <class Number = int>
std::optional<Number> number_in(const Message& message, std::string_view key) {
  return parse_number<Number>(text_in(message, key));
}

inline std::optional<bool> flag_in(const Message& message, std::string_view key) {
  const auto number = number_in(message, key);
  return number ? std::optional(*number != 0) : std::nullopt;
}

}  // namespace cufault::probe
