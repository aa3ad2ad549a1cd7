#include <algorithm>
#include <cstdint>

#include <cufault/base/function_name.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/fence/findings.hpp>

namespace cufault {
namespace {

std::string suspects_of(const KernelFault& fault) {
  std::vector<std::string> names(fault.kernels.size());
  std::ranges::transform(fault.kernels, names.begin(), [](const std::string& kernel) {
    return kernel.empty() ? "a graph or an unnamed kernel" : bare_name(kernel);
  });
  if (names.empty()) {
    return "a kernel whose launch was not seen";
  }
  if (names.size() == 1 && !fault.more_kernels) {
    return names.front();
  }
  return concat("one of ", join(names, ", "), fault.more_kernels ? " or an earlier kernel" : "");
}

std::string describe_allocation(const FaultAllocation& allocation) {
  return concat(allocation.free_stack != 0 ? "a freed allocation of " : "an allocation of ",
                count_of(allocation.site.bytes.value_or(0), "byte"));
}

/// "at offset 4004, 4 bytes past the end of an allocation of 4000 bytes".
std::string describe_place(const FaultAllocation& allocation, std::int64_t offset) {
  const std::int64_t past = offset - static_cast<std::int64_t>(allocation.site.bytes.value_or(0));
  std::string where = ", inside ";
  if (offset < 0) {
    where = concat(", ", count_of(static_cast<std::size_t>(-offset), "byte"), " before ");
  } else if (past >= 0) {
    where = concat(", ", past == 0 ? "just" : count_of(static_cast<std::size_t>(past), "byte"),
                   " past the end of ");
  }
  return concat("at offset ", offset, where, describe_allocation(allocation));
}

/// Empty if nothing is known of it.
std::string describe_access(const FaultStory& story) {
  const KernelFault& fault = story.fault;
  if (!fault.access) {
    return "";
  }
  std::string text =
      *fault.access == AccessKind::atomic ? "an atomic" : concat("a ", name_of(*fault.access));
  if (fault.access_bytes) {
    text += " of " + count_of(static_cast<std::size_t>(*fault.access_bytes), "byte");
  }
  if (!story.allocations.empty() && story.allocations.front().offset) {
    const FaultAllocation& allocation = story.allocations.front();
    return concat(text, ' ', describe_place(allocation, allocation.offset.value_or(0)));
  }
  if (fault.address) {
    return concat(text, " at address 0x", hex_digits(*fault.address, 1));
  }
  const bool is_on_chip = fault.space == MemorySpace::shared || fault.space == MemorySpace::local;
  return is_on_chip ? concat(text, " in ", name_of(fault.space), " memory") : text;
}

/// The user's line, or else the innermost.
std::string describe_line(const CallSite& device) {
  const Frame* const source = source_frame(device);
  const Frame& frame = source != nullptr ? *source : device.stack.front();
  return concat(frame.file, ':', frame.line);
}

std::string describe_thread(const KernelFault& fault) {
  const auto text = [](const Index3& index) {
    return concat('(', index[0], ", ", index[1], ", ", index[2], ')');
  };
  if (fault.block && fault.thread) {
    return concat(fault.is_thread_exact ? "" : "in the warp of ", text(*fault.thread), " of block ",
                  text(*fault.block));
  }
  return fault.instruction != 0 ? "unknown: its warp had ended when the GPU stopped" : "";
}

void add_allocations(ToolFinding& finding, const FaultStory& story, const FenceLog& log) {
  std::vector<std::string> arguments;
  for (const FaultAllocation& allocation : story.allocations) {
    if (!allocation.offset) {
      arguments.push_back(
          concat(describe_allocation(allocation), " from ", describe_location(allocation.site)));
    }
  }
  finding.details["arguments"] = join(arguments, "\n");
  if (story.allocations.empty()) {
    return;
  }
  const FaultAllocation& first = story.allocations.front();
  if (story.allocations.size() == 1 || first.free_stack != 0) {
    finding.other_sites.push_back({"allocated", first.site});
  }
  if (first.free_stack != 0) {
    finding.other_sites.push_back({"freed", log.stack(first.free_stack)});
  }
}

ToolFinding fault_finding(const FaultStory& story, const FenceLog& log,
                          const FenceSettings& settings) {
  const KernelFault& fault = story.fault;
  const bool has_one_suspect = fault.kernels.size() == 1 && !fault.more_kernels;
  const bool has_line = !story.device.stack.empty();
  const std::string access = describe_access(story);
  ToolFinding finding{.kind = "fault",
                      .message = concat(error_name(fault.error), " in ", suspects_of(fault),
                                        has_line ? " at " + describe_line(story.device) : "",
                                        access.empty() ? "" : ": ", access),
                      .kernel = has_one_suspect ? fault.kernels.front() : "",
                      .details = {{"thread", describe_thread(fault)},
                                  {"seen by", fault.function.empty() ? "no call of the program's"
                                                                     : fault.function}}};
  if (has_line) {
    finding.other_sites.push_back({"device", story.device});
  }
  if (fault.launch_stack != 0) {
    finding.other_sites.push_back({"launched", log.stack(fault.launch_stack)});
  }
  add_allocations(finding, story, log);
  finding.other_sites.push_back({"seen at", fault.site});
  // The first is the finding's own place.
  finding.site_label = finding.other_sites.front().label;
  finding.site = finding.other_sites.front().site;
  finding.other_sites.erase(finding.other_sites.begin());

  std::vector<std::string> hints;
  if (fault.kernels.size() > 1 && !settings.blocking) {
    hints.emplace_back("--blocking names the kernel");
  }
  if (has_one_suspect && fault.launch_stack == 0 && !settings.blocking) {
    hints.emplace_back("--blocking shows which launch it was");
  }
  if (!fault.image.empty() && !has_line) {
    hints.emplace_back("build the kernel with -lineinfo to see its line");
  }
  if (fault.error == error_code::misaligned_address && !fault.access &&
      settings.alignment < FenceSettings::driver_alignment) {
    hints.emplace_back("if the kernel relies on cudaMalloc's alignment, add --align 512");
  }
  finding.details["hint"] = join(hints, "\n");
  return finding;
}

/// The flags under which that write would fault.
std::string flags_to_fault(const RedzoneWrite& write, const FenceSettings& settings) {
  if (!write.has_pages) {
    return "";
  }
  if (write.offset < 0) {
    return settings.side == FenceSide::end ? "--side start" : "";
  }
  const std::uint64_t bytes = write.site.bytes.value_or(0);
  const std::uint64_t alignment = bytes & -bytes;
  if (settings.side == FenceSide::start) {
    return "--side end";
  }
  return alignment < static_cast<unsigned>(settings.alignment) ? concat("--align ", alignment) : "";
}

ToolFinding redzone_finding(const RedzoneWrite& write, const FenceLog& log,
                            const FenceSettings& settings) {
  ToolFinding finding{.kind = "redzone_write",
                      .message = describe(write),
                      .kernel = write.kernel,
                      .site_label = "allocated",
                      .site = write.site};
  if (write.launch_stack != 0) {
    finding.other_sites.push_back({"launched", log.stack(write.launch_stack)});
  }
  if (write.more_kernels) {
    finding.kernel = "";
    finding.details["kernel"] =
        bare_name(write.kernel) + ", or one just before it; --blocking names it";
    finding.details["tensor"] = "the one below, or the one before it in the same memory";
  } else if (write.kernel.empty()) {
    finding.details["kernel"] =
        write.launch_stack != 0 ? "one of a graph's"
                                : "unknown: the host, or a kernel that was not given its address";
  }
  if (const std::string flags = flags_to_fault(write, settings); !flags.empty()) {
    finding.details["hint"] = flags + " can make it fault, which shows the kernel's line";
  }
  return finding;
}

}  // namespace

std::vector<ToolFinding> findings_of(const FenceLog& log, const FenceSettings& settings) {
  std::vector<ToolFinding> findings;
  findings.reserve(log.faults.size() + log.redzone_writes.size() + log.leaks.size());
  for (const FaultStory& story : log.faults) {
    findings.push_back(fault_finding(story, log, settings));
  }
  for (const RedzoneWrite& write : log.redzone_writes) {
    findings.push_back(redzone_finding(write, log, settings));
  }
  for (const Leak& leak : log.leaks) {
    findings.push_back(
        {.kind = "leak",
         .message = concat("leaked ", describe(leak), " from ", describe_location(leak.site)),
         .failed = settings.fails_on_leaks,
         .site_label = "allocated",
         .site = leak.site});
  }
  return findings;
}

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
    case Unfenced::small: return "too many small ones for a page each";
    case Unfenced::library: return "a CUDA library's own memory";
    case Unfenced::mps: break;
  }
  return "under MPS, a fault would reach other clients";
}

std::string describe(const RedzoneWrite& write) {
  const std::uint64_t size = write.site.bytes.value_or(0);
  return concat("a write ", write.offset < 0 ? "before the start" : "past the end",
                " of an allocation of ", count_of(size, "byte"), ": ",
                count_of(write.changed, "byte"), " changed, the nearest at offset ", write.offset);
}

std::string describe(const Leak& leak) {
  return concat(count_of(leak.bytes, "byte"), " in ", count_of(leak.count, "allocation"));
}

}  // namespace cufault
