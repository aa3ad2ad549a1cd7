#include <cufault/shim/driver.hpp>
#include <cufault/shim/event.hpp>

namespace cufault::shim {

Destination CopyRegion::destination() const {
  if (stated_destination) {
    return *stated_destination;
  }
  return is_device_memory(to) ? Destination::device : Destination::host;
}

std::uint64_t Copy::bytes() const {
  std::uint64_t total = 0;
  for (const CopyRegion& region : regions) {
    total += region.width * region.rows * region.slices;
  }
  return total;
}

EventMask events_of(CallKind kind) {
  switch (kind) {
    case CallKind::init: return events<Init>;
    case CallKind::alloc: return events<Alloc>;
    case CallKind::copy: return events<Copy>;
    case CallKind::launch: return events<Launch, GraphLaunch>;
    case CallKind::sync: return events<Sync>;
    case CallKind::module: return events<ModuleLoad>;
    case CallKind::peer: break;
  }
  return events<PeerAccess>;
}

CallKind Event::call_kind() const {
  auto kind = CallKind::init;
  while (kind != CallKind::peer && !is_among(events_of(kind))) {
    kind = static_cast<CallKind>(static_cast<int>(kind) + 1);
  }
  return kind;
}

std::optional<std::uint64_t> Event::bytes() const {
  if (const auto* const copy = as<Copy>()) {
    return copy->bytes();
  }
  const auto* const alloc = as<Alloc>();
  return alloc != nullptr ? alloc->bytes : std::nullopt;
}

CUfunction Event::function() const {
  const auto* const launch = as<Launch>();
  return launch != nullptr ? launch->function : nullptr;
}

}  // namespace cufault::shim
