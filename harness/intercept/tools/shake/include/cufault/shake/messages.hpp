#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include <cufault/trace/messages.hpp>

// What the two halves of `shake` exchange, besides a trace. Entries name sites by their numbers in
// the run, and settings by their IDs.

namespace cufault {

enum class ScheduleKind {
  serial,   ///< Each operation finishes before its call returns.
  natural,  ///< As the program queues it.
  hold,     ///< Serial, but some operations are held back for as long as the program allows.
  watch,    ///< The same for those on the host's memory, which is watched meanwhile.
  crowd,    ///< Serial, and a kernel's blocks run one at a time.
};

constexpr auto names_of(ScheduleKind /*tag*/) {
  return std::to_array<std::string_view>({"serial", "natural", "hold", "watch", "crowd"});
}

struct ShakeSettings {
  ScheduleKind schedule = ScheduleKind::serial;
  std::uint32_t fresh_pattern = 0;
  std::uint32_t freed_pattern = 0;
  std::uint32_t redzone_pattern = 0;
  std::uint32_t shared_pattern = 0;
  std::vector<std::uint64_t> held_sites{};
  std::vector<std::uint64_t> unheld_sites{};  ///< Not even behind a held operation.
  /// The buffers whose values to keep: an entry's site, occurrence and offset in turn.
  std::vector<std::uint64_t> kept_values{};

  static constexpr const char* key = "shake";
  static void fields(auto& field, auto& self) {
    field("schedule", self.schedule);
    field("fresh", self.fresh_pattern);
    field("freed", self.freed_pattern);
    field("redzone", self.redzone_pattern);
    field("shared", self.shared_pattern);
    field("held", self.held_sites);
    field("unheld", self.unheld_sites);
    field("kept", self.kept_values);
  }
};

struct ShakeCounters {
  std::uint64_t crowdable_launches = 0;
  std::uint64_t watchable_operations = 0;
  std::uint64_t uses_ipc = 0;  ///< If so, nothing is held: another process may be waiting for it.

  static constexpr const char* key = "shake";
};

/// An operation that was slow to finish, perhaps because it waits for a later one. Or one that was
/// held, and then failed.
struct UnholdableSite {
  std::uint32_t number = 0;
  bool was_held = false;  ///< If so, the run may have broken the program's order.

  static constexpr const char* key = "shake.unholdable";
  static void fields(auto& field, auto& self) {
    field("number", self.number);
    field("was_held", self.was_held);
  }
};

/// The later of the two ran first.
struct Overtaking : UnorderedPair {
  static constexpr const char* key = "shake.overtaking";
};

/// The host touched the memory of an operation that had not run yet.
struct EarlyAccess {
  std::uint32_t operation = 0;
  std::uint32_t allocation = 0;
  std::uint64_t offset = 0;  ///< In the allocation.
  bool is_write = false;
  /// Whether the host changed what an upload was to read, or saw bytes that were then changed.
  bool is_proved = false;
  CallSite site{};

  static constexpr const char* key = "shake.early";
  static void fields(auto& field, auto& self) {
    field("operation", self.operation);
    field("allocation", self.allocation);
    field("offset", self.offset);
    field("is_write", self.is_write);
    field("is_proved", self.is_proved);
  }
};

}  // namespace cufault
