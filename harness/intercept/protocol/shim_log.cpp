#include <algorithm>

#include <cufault/base/replies.hpp>
#include <cufault/intercept/shim_log.hpp>
#include <cufault/model/protocol.hpp>

namespace cufault {
namespace {

using protocol::only;
using protocol::read;
using protocol::write;

constexpr auto frame_fields = [](auto& field, auto& frame) {
  field("module", frame.module);
  field("offset", frame.offset);
  field("function", frame.function);
  field("file", frame.file);
  field("line", frame.line);
};

constexpr auto site_fields = [](auto& field, auto& site) {
  field("site", site.id);
  field("kind", site.kind);
  field("site_function", site.function);
  field("site_kernel", site.kernel);
  field("site_bytes", site.bytes);
};

constexpr auto firing_fields = [](auto& field, auto& firing) {
  field("rule", firing.rule);
  field("ordinal", firing.ordinal);
  field("process", firing.process);
  field("damaged_byte", firing.damaged_byte);
};

constexpr auto fault_fields = [](auto& field, auto& fault) {
  field("error", fault.error);
  field("function", fault.function);
  field("kernel", fault.kernels);
  field("more_kernels", fault.more_kernels);
};

constexpr auto slack_fields = [](auto& field, auto& slack) {
  field("offset", slack.offset);
  field("changed", slack.changed);
  field("kernel", slack.kernel);
};

constexpr auto leak_fields = [](auto& field, auto& leak) {
  field("count", leak.count);
  field("bytes", leak.bytes);
};

/// Each frame is a message of its own, as the value of a field.
std::string with_site(FieldWriter writer, const CallSite& site) {
  site_fields(writer, site);
  for (const Frame& frame : site.stack) {
    std::string line = write("frame", frame, frame_fields);
    line.pop_back();
    writer("frame", line);
  }
  return writer.line();
}

CallSite read_site(const Message& message) {
  auto site = read<CallSite>(message, site_fields);
  for (const std::string& line : read<std::vector<std::string>>(message, only("frame"))) {
    site.stack.push_back(read<Frame>(decode_message(line), frame_fields));
  }
  return site;
}

template <class Entry, class Fields>
std::string write_entry(const char* kind, const Entry& entry, Fields fields) {
  FieldWriter writer(kind);
  fields(writer, entry);
  return with_site(std::move(writer), entry.site);
}

template <class Entry, class Fields>
void add_entry(std::vector<Entry>& entries, const Message& message, Fields fields) {
  entries.push_back(read<Entry>(message, fields));
  entries.back().site = read_site(message);
}

template <class Value>
void add_once(std::vector<Value>& values, const Message& message, const char* key) {
  auto value = read<Value>(message, only(key));
  if (values.size() < ShimLog::max_entries && std::ranges::count(values, value) == 0) {
    values.push_back(std::move(value));
  }
}

void add(ShimLog& log, const Message& message) {
  const std::string& kind = message.kind;
  if (kind == "gpu" && (!log.gpu || log.gpu->error != 0)) {
    log.gpu = protocol::read_gpu(protocol::hello() + encode(message));
  } else if (kind == "site") {
    // Each process lists its own, and many may run the same code.
    if (std::ranges::count(log.sites, read<std::uint64_t>(message, only("site")), &CallSite::id) ==
        0) {
      log.sites.push_back(read_site(message));
    }
  } else if (kind == "fired") {
    add_entry(log.firings, message, firing_fields);
  } else if (kind == "fault") {
    add_entry(log.faults, message, fault_fields);
  } else if (kind == "slack") {
    add_entry(log.slack_writes, message, slack_fields);
  } else if (kind == "leak") {
    add_entry(log.leaks, message, leak_fields);
  } else if (kind == "milestone") {
    log.milestones.push_back(read<Milestone>(message, only("name")));
  } else if (kind == "kernel") {
    add_once(log.kernels, message, "text");
  } else if (kind == "shared") {
    add_once(log.shared_sites, message, "site");
  } else if (kind == "trouble") {
    add_once(log.troubles, message, "text");
  }
}

}  // namespace

std::string_view describe(Unfenced reason) {
  switch (reason) {
    case Unfenced::managed: return "managed memory";
    case Unfenced::host: return "pinned host memory";
    case Unfenced::mapped: return "memory that the program maps itself";
    case Unfenced::pool: return "memory from a pool that the program names";
    case Unfenced::graph: return "memory that a captured graph owns";
    case Unfenced::excepted: return "left out by --except";
    case Unfenced::no_room: return "no room was left for whole pages; see --max-extra";
    case Unfenced::unsupported: return "the GPU or its driver cannot map guard pages";
    case Unfenced::mps: break;
  }
  return "under MPS, a fault would reach other clients";
}

bool ShimLog::is_open(Milestone begun, Milestone ended) const {
  return std::ranges::count(milestones, begun) > std::ranges::count(milestones, ended);
}

std::optional<Unfenced> ShimLog::find_gap_in_fence() const {
  for (const Unfenced reason : {Unfenced::no_room, Unfenced::unsupported, Unfenced::mps}) {
    if (counters.unfenced_for(reason) > 0) {
      return reason;
    }
  }
  return std::nullopt;
}

std::vector<CallSite*> ShimLog::all_sites() {
  std::vector<CallSite*> all(sites.size());
  std::ranges::transform(sites, all.begin(), [](CallSite& site) { return &site; });
  const auto add_sites_of = [&](auto& entries) {
    for (auto& entry : entries) {
      all.push_back(&entry.site);
    }
  };
  add_sites_of(firings);
  add_sites_of(faults);
  add_sites_of(slack_writes);
  add_sites_of(leaks);
  return all;
}

namespace log_entry {
std::string of(const CallSite& site) { return with_site(FieldWriter("site"), site); }
std::string of(const Firing& firing) { return write_entry("fired", firing, firing_fields); }
std::string of(const KernelFault& fault) { return write_entry("fault", fault, fault_fields); }
std::string of(const SlackWrite& write) { return write_entry("slack", write, slack_fields); }
std::string of(const Leak& leak) { return write_entry("leak", leak, leak_fields); }
std::string of(Milestone milestone) { return write("milestone", milestone, only("name")); }
std::string kernel(const std::string& name) { return write("kernel", name, only("text")); }
std::string shared_site(std::uint64_t id) { return write("shared", id, only("site")); }
std::string trouble(const std::string& text) { return write("trouble", text, only("text")); }
}  // namespace log_entry

ShimLog read_shim_log(std::string_view text) {
  ShimLog log;
  protocol::for_each_message(text, [&](const Message& message) { add(log, message); });
  return log;
}

}  // namespace cufault
