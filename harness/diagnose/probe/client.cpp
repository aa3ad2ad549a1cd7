#include "client.hpp"

#include <stdexcept>

#include <cufault/base/fields.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/system/mps.hpp>
#include <cufault/system/toolkit.hpp>

namespace cufault::probe {
namespace {

using doctor::DriverState;
using doctor::DriverView;

void set_failure(DriverView& view, DriverState state, std::string failure) {
  view.state = state;
  view.failure = std::move(failure);
}

void set_error(DriverView& view, int error) {
  view.error = error;
  if (error == error_code::stub_library) {
    set_failure(view, DriverState::stub, "libcuda.so.1 is the toolkit's stub, not a driver");
  } else if (error == error_code::no_device) {
    set_failure(view, DriverState::no_device, "the driver shows no device");
  } else {
    set_failure(view, DriverState::failed, "the driver fails with " + error_name(error));
  }
}

/// The loader's error message starts with the file that it is about.
void set_load_failure(DriverView& view, const std::string& message) {
  if (message.starts_with("libcuda.so.1: cannot open")) {
    set_failure(view, DriverState::missing, "no NVIDIA driver (libcuda.so.1) is installed");
    return;
  }
  if (const std::string file = message.substr(0, message.find(": "));
      view.found_as.empty() && file.ends_with("libcuda.so.1")) {
    view.found_as = view.libcuda = file;
  }
  set_failure(view, DriverState::unloadable,
              concat("libcuda.so.1 cannot be loaded (", message, ')'));
}

void add_message(const Message& message, Reply& reply) {
  const FieldReader field(message);
  DriverView& driver = reply.driver;
  if (message.kind == "library") {
    field("found_as", driver.found_as);
    field("file", driver.libcuda);
  } else if (message.kind == "version") {
    field("cuda", driver.driver_version);
  } else if (message.kind == "gpu") {
    list_fields(field, driver.gpus.emplace_back());
  } else if (message.kind == "peer") {
    list_fields(field, driver.peers.emplace_back());
  } else if (message.kind == "unloadable") {
    std::string why;
    field("why", why);
    set_load_failure(driver, why);
  } else if (message.kind == "error") {
    field("code", driver.error);
    set_error(driver, driver.error);
  } else if (message.kind == "nvml") {
    field("status", reply.nvml.status);
  } else if (message.kind == "card") {
    list_fields(field, reply.nvml.cards.emplace_back());
  } else if (message.kind == "runtime") {
    doctor::Runtime& runtime = reply.runtimes.emplace_back();
    field("source", runtime.source);
    field("cuda", runtime.version);
    field("file", runtime.path);
  }
}

/// Returns why the reply is incomplete, if it is.
std::optional<std::string> add_messages(std::string_view text, const ProcessEnd& end,
                                        Reply& reply) try {
  // A last line without its newline was cut off when the probe died.
  for (const std::string& line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
    if (line == "end") {
      return std::nullopt;
    }
    add_message(decode_message(line), reply);
  }
  return describe(end);
} catch (const ProtocolError& error) {
  return concat("gave a garbled answer: ", error.what());
}

}  // namespace

Reply ask(const std::string& question, Variables environment, Seconds timeout,
          const StopFlag& stop) {
  // Bypass MPS: its daemon starts a server for any client, and may stop another user's server.
  if (finds_mps_daemon(environment)) {
    environment[mps_variable] = "/nonexistent";
  }
  environment["CUDA_CACHE_DISABLE"] = "1";  // Or the driver makes a folder for its cache.

  constexpr std::size_t max_reply_bytes = std::size_t{1} << 20U;
  const std::string program = installed_file("probe");
  std::string text;
  const ProcessEnd end = run_process({.arguments = {program, question},
                                      .environment = environment,
                                      .timeout = timeout,
                                      .on_output = [](std::string_view) {},
                                      .on_channel = append_up_to(max_reply_bytes, text)},
                                     stop);
  if (end.status == ProcessStatus::not_started) {
    throw std::runtime_error(concat(program, ", which comes with cufault, ", describe(end)));
  }
  return read_reply(text, end);
}

Reply read_reply(std::string_view text, const ProcessEnd& end) {
  Reply reply;
  const std::optional<std::string> failure = add_messages(text, end, reply);
  reply.failure = reply.nvml.failure = failure;
  DriverView& driver = reply.driver;
  if (driver.state == DriverState::ready && failure) {
    set_failure(driver, DriverState::unanswered, "the process that asked the driver " + *failure);
  } else if (driver.state == DriverState::ready && driver.gpus.empty()) {
    set_error(driver, error_code::no_device);
  }
  if (driver.state != DriverState::ready) {
    driver.gpus.clear();
    driver.peers.clear();
  }
  return reply;
}

}  // namespace cufault::probe
