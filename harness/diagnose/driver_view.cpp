#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/driver_view.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/system/host.hpp>

#include "probe/client.hpp"

namespace cufault {
namespace {

using probe::number_in;
using probe::text_in;

VisibleGpu to_gpu(const Message& message) {
  return {.name = text_in(message, "name"),
          .capability = number_in(message, "capability").value_or(0),
          .uuid = text_in(message, "uuid"),
          .pci = text_in(message, "pci"),
          .memory = number_in<std::uint64_t>(message, "memory").value_or(0),
          .mode = from_name<ComputeMode>(text_in(message, "mode")).value_or(ComputeMode::shared)};
}

void add_peer(DriverView& view, const Message& message) {
  const auto from = number_in<std::size_t>(message, "from");
  const auto to = number_in<std::size_t>(message, "to");
  if (from && to && std::max(*from, *to) < view.gpus.size()) {
    view.peers.push_back({*from, *to, probe::flag_in(message, "possible")});
  }
}

void end_in(DriverView& view, DriverState state, std::string trouble) {
  view.state = state;
  view.trouble = std::move(trouble);
  view.gpus.clear();
  view.peers.clear();
}

void end_in_error(DriverView& view, int error) {
  view.error = error;
  if (error == error_code::stub_library) {
    end_in(view, DriverState::stub, "libcuda.so.1 is the toolkit's stub, not a driver");
  } else if (error == error_code::no_device) {
    end_in(view, DriverState::no_device, "the driver shows no device");
  } else {
    end_in(view, DriverState::failed, "the driver fails with " + error_name(error));
  }
}

/// The loader's complaint starts with the file that it is about.
void end_unloaded(DriverView& view, const std::string& complaint) {
  if (complaint.starts_with("libcuda.so.1: cannot open")) {
    end_in(view, DriverState::missing, "no NVIDIA driver (libcuda.so.1) is installed");
    return;
  }
  if (const std::string file = complaint.substr(0, complaint.find(": "));
      view.found_as.empty() && file.ends_with("libcuda.so.1")) {
    view.found_as = view.libcuda = file;
  }
  end_in(view, DriverState::unloadable, concat("libcuda.so.1 cannot be loaded (", complaint, ')'));
}

}  // namespace

DriverView probe::to_driver_view(const Reply& reply) {
  DriverView view;
  for (const Message& message : reply.messages) {
    if (message.kind == "library") {
      view.found_as = text_in(message, "found_as");
      view.libcuda = text_in(message, "file");
    } else if (message.kind == "version") {
      view.driver_version = number_in(message, "cuda").value_or(0);
    } else if (message.kind == "gpu") {
      view.gpus.push_back(to_gpu(message));
    } else if (message.kind == "peer") {
      add_peer(view, message);
    } else if (message.kind == "unloadable") {
      end_unloaded(view, text_in(message, "why"));
      return view;
    } else if (message.kind == "error") {
      end_in_error(view, number_in(message, "code").value_or(0));
      return view;
    }
  }
  if (reply.failure) {
    end_in(view, DriverState::unanswered, "the process that asked the driver " + *reply.failure);
  } else if (view.gpus.empty()) {
    end_in_error(view, error_code::no_device);
  }
  return view;
}

DriverView ask_driver(const Variables& environment, Seconds timeout, const StopFlag& stop) {
  return probe::to_driver_view(probe::ask("driver", environment, timeout, stop));
}

DriverView ask_driver(const StopFlag& stop) {
  return ask_driver(own_environment(), usual_driver_timeout, stop);
}

}  // namespace cufault
