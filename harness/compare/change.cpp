#include <cufault/compare/change.hpp>

namespace cufault {

std::string_view heading_of(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::incomplete: return "Incomplete record";
    case ChangeKind::xid: return "Xid that no case should leave";
    case ChangeKind::failed: return "Fails now";
    case ChangeKind::undetected: return "No longer reported";
    case ChangeKind::missing: return "Missing";
    case ChangeKind::skipped: return "Newly skipped";
    case ChangeKind::slower: return "Slower";
    case ChangeKind::error: return "Another error";
    case ChangeKind::point: return "Reported at another point";
    case ChangeKind::aftermath: return "Another aftermath";
    case ChangeKind::verdict: return "Another verdict";
    case ChangeKind::fixed: return "No longer fails";
    case ChangeKind::faster: return "Faster";
    case ChangeKind::inconclusive: return "Too noisy to compare";
    case ChangeKind::added: break;
  }
  return "Added, or no longer skipped";
}

std::string title_of(const Change& change) {
  return change.key ? title_of(*change.key) : "the whole run";
}

}  // namespace cufault
