#include <cufault/compare/change.hpp>

namespace cufault {

std::string_view heading_of(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::incomplete: return "Incomplete record";
    case ChangeKind::xid: return "Unexpected Xid";
    case ChangeKind::failed: return "Fails";
    case ChangeKind::undetected: return "No longer reported";
    case ChangeKind::missing: return "Missing";
    case ChangeKind::skipped: return "Newly skipped";
    case ChangeKind::over_budget: return "Over the budget";
    case ChangeKind::slower: return "Slower";
    case ChangeKind::error: return "Another error";
    case ChangeKind::point: return "Reported at another point";
    case ChangeKind::stickiness: return "Stickiness changed";
    case ChangeKind::verdict: return "Another verdict";
    case ChangeKind::fixed: return "No longer fails";
    case ChangeKind::faster: return "Faster";
    case ChangeKind::inconclusive: return "Inconclusive";
    case ChangeKind::added: break;
  }
  return "Added, or no longer skipped";
}

std::string title_of(const Change& change) {
  return change.key ? title_of(*change.key) : "the whole run";
}

}  // namespace cufault
