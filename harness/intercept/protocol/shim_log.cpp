#include <algorithm>

#include <cufault/base/replies.hpp>
#include <cufault/intercept/shim_log.hpp>
#include <cufault/model/protocol.hpp>

namespace cufault {
namespace {

constexpr auto frame_fields = [](auto& field, auto& frame) {
  field("module", frame.module);
  field("offset", frame.offset);
  field("function", frame.function);
  field("file", frame.file);
  field("line", frame.line);
};

constexpr auto site_fields = [](auto& field, auto& site) {
  field("site.id", site.id);
  field("site.kind", site.kind);
  field("site.function", site.function);
  field("site.kernel", site.kernel);
  field("site.bytes", site.bytes);
};

/// Each frame is a message of its own, as the value of a field.
constexpr const char* frame_key = "site.frame";

LogEntry read_entry(Message message) {
  using protocol::read;
  auto site = read<CallSite>(message, site_fields);
  for (const auto& line : read<std::vector<std::string>>(message, protocol::only(frame_key))) {
    site.stack.push_back(read<Frame>(decode_message(line), frame_fields));
  }
  std::erase_if(message.fields, [](const auto& field) { return field.first.starts_with("site."); });
  return {std::move(message), std::move(site)};
}

void add_message(ShimLog& log, const Message& message) {
  if (message.kind == "gpu") {
    if (!log.gpu || log.gpu->error != 0) {
      log.gpu = protocol::read_gpu(protocol::hello() + encode(message));
    }
  } else if (message.kind == ShimError::key) {
    std::string text = from_message<ShimError>(message).text;
    if (log.errors.size() < ShimLog::max_entries && std::ranges::count(log.errors, text) == 0) {
      log.errors.push_back(std::move(text));
    }
  } else {
    log.entries.push_back(read_entry(message));
  }
}

}  // namespace

std::string log_line(const LogEntry& entry) {
  FieldWriter writer(entry.message.kind);
  for (const auto& [key, value] : entry.message.fields) {
    writer(key, value);
  }
  if (entry.site != CallSite{}) {
    site_fields(writer, entry.site);
  }
  for (const Frame& frame : entry.site.stack) {
    std::string line = protocol::write("frame", frame, frame_fields);
    line.pop_back();
    writer(frame_key, line);
  }
  return writer.line();
}

ShimLog read_shim_log(std::string_view text) {
  ShimLog log;
  protocol::for_each_message(text, [&](const Message& message) { add_message(log, message); });
  return log;
}

}  // namespace cufault
