#include "client.hpp"

#include <algorithm>
#include <stdexcept>

#include <cufault/base/text.hpp>
#include <cufault/system/mps.hpp>
#include <cufault/system/toolkit.hpp>

namespace cufault::probe {

Reply ask(const std::string& question, Variables environment, Seconds timeout,
          const StopFlag& stop) {
  // The daemon starts a server for any client, and to do so may end that of another user.
  if (finds_mps_daemon(environment)) {
    environment[mps_variable] = "/nonexistent";
  }
  environment["CUDA_CACHE_DISABLE"] = "1";  // Or the driver makes a folder for its cache.

  constexpr std::size_t longest_reply = std::size_t{1} << 20U;
  const std::string program = installed_file("probe");
  std::string text;
  const ProcessEnd end = run_process({.arguments = {program, question},
                                      .environment = environment,
                                      .timeout = timeout,
                                      .on_output = [](std::string_view) {},
                                      .on_channel = keep_up_to(longest_reply, text)},
                                     stop);
  if (end.fate == ProcessFate::not_started) {
    throw std::runtime_error(concat(program, ", which comes with cufault, ", describe(end)));
  }
  return read_reply(text, end);
}

Reply read_reply(std::string_view text, const ProcessEnd& end) {
  Reply reply;
  try {
    // A last line without its newline was cut off by the probe's death.
    for (const std::string& line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
      if (line == "end") {
        return reply;
      }
      reply.messages.push_back(decode_message(line));
    }
    reply.failure = describe(end);
  } catch (const ProtocolError& error) {
    reply.failure = concat("gave a garbled answer: ", error.what());
  }
  return reply;
}

std::string text_in(const Message& message, std::string_view key) {
  const auto field =
      std::ranges::find_if(message.fields, [&](const auto& each) { return each.first == key; });
  return field == message.fields.end() ? "" : field->second;
}

}  // namespace cufault::probe
