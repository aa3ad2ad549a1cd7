#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/intercept/call_site.hpp>
#include <cufault/intercept/rule.hpp>
#include <cufault/model/gpu.hpp>

// What the shim tells cufault. It is written as it happens, so a crash loses none of it.

namespace cufault {

struct Firing {
  std::size_t rule = 0;       ///< Its index in the plan.
  std::uint64_t ordinal = 0;  ///< Which of the rule's matches this was.
  int process = 0;
  std::optional<std::uint64_t> damaged_byte{};
  CallSite site{};

  bool operator==(const Firing&) const = default;
};

/// The first error of a faulting kernel that a fenced process met.
struct KernelFault {
  int error = 0;
  std::string function{};  ///< The entry point that returned it; empty if the program never asked.
  std::vector<std::string> kernels{};  ///< Those that may have been running, the latest first.
  bool more_kernels = false;           ///< Whether earlier ones are left out.
  CallSite site{};                     ///< Only its stack counts.

  bool operator==(const KernelFault&) const = default;
};

/// The fill pattern beside an allocation has changed.
struct SlackWrite {
  std::int64_t offset = 0;  ///< Of the nearest changed byte, from the allocation's start.
  std::uint64_t changed = 0;
  std::string kernel{};  ///< Known if launches block.
  CallSite site{};       ///< Of the allocation.

  bool operator==(const SlackWrite&) const = default;
};

/// All that one site allocated and never freed.
struct Leak {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  CallSite site{};

  bool operator==(const Leak&) const = default;
};

/// Why an allocation got no fence.
enum class Unfenced { managed, host, mapped, pool, graph, excepted, no_room, unsupported, mps };

constexpr auto names_of(Unfenced /*tag*/) {
  return std::to_array<std::string_view>(
      {"managed", "host", "mapped", "pool", "graph", "excepted", "no_room", "unsupported", "mps"});
}

/// The reason, for a person.
std::string_view describe(Unfenced reason);

/// All of a run's processes map this from one file, so `nth` counts across them.
struct ShimCounters {
  struct OfRule {
    std::uint64_t matched = 0;
    std::uint64_t fired = 0;
  };

  std::array<OfRule, max_rules> rules{};
  std::uint64_t fenced = 0;
  std::array<std::uint64_t, names_of(Unfenced{}).size()> unfenced{};
  std::uint64_t min_free_memory = SizeRange{}.most;  ///< Looked at while sites are listed.
  std::uint64_t managed_bytes = 0;  ///< They take no device memory until they are used.
  std::uint64_t lost_entries = 0;   ///< Those that could not be written to the log.

  [[nodiscard]] std::uint64_t unfenced_for(Unfenced reason) const {
    return unfenced.at(static_cast<std::size_t>(reason));
  }
};

/// Things that a process notes in one word.
enum class Milestone {
  probe_begun,    ///< It has reached the deadline, and waits for its GPU.
  probe_ended,    ///< The GPU has no work of its left.
  fence_raised,   ///< It has a fenced allocation.
  fence_checked,  ///< It has ended in order, and has checked and listed what it had not freed.
};

constexpr auto names_of(Milestone /*tag*/) {
  return std::to_array<std::string_view>(
      {"probe_begun", "probe_ended", "fence_raised", "fence_checked"});
}

struct ShimLog {
  static constexpr std::size_t max_sites = 10'000;
  /// Of each rule's firings, and of each other kind of entry.
  static constexpr std::size_t max_entries = 100;

  std::optional<GpuFacts> gpu{};  ///< The first that a process used, or else why it had none.
  std::vector<CallSite> sites{};
  std::vector<Firing> firings{};
  std::vector<std::string> kernels{};  ///< Some of those launched, if a rule names one.
  std::vector<KernelFault> faults{};
  std::vector<SlackWrite> slack_writes{};
  std::vector<Leak> leaks{};
  /// The IDs of the sites whose fenced memory the program tried to share with another process.
  std::vector<std::uint64_t> shared_sites{};
  std::vector<std::string> troubles{};  ///< What the shim was asked to do, and could not.
  std::vector<Milestone> milestones{};
  ShimCounters counters{};

  /// Whether more processes have reached `begun` than `ended`.
  [[nodiscard]] bool is_open(Milestone begun, Milestone ended) const;

  /// Why some allocation got no fence, though it is of a kind that should have.
  [[nodiscard]] std::optional<Unfenced> find_gap_in_fence() const;

  /// Every site of every entry, for their frames to be named.
  std::vector<CallSite*> all_sites();
};

// Each gives a line of the log.
namespace log_entry {
std::string of(const CallSite& site);
std::string of(const Firing& firing);
std::string of(const KernelFault& fault);
std::string of(const SlackWrite& write);
std::string of(const Leak& leak);
std::string of(Milestone milestone);
std::string kernel(const std::string& name);
std::string shared_site(std::uint64_t id);
std::string trouble(const std::string& text);
}  // namespace log_entry

/// All but the counters. The text starts with protocol::hello(). Throws ProtocolError.
ShimLog read_shim_log(std::string_view text);

}  // namespace cufault
