#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <cufault/inject/rule.hpp>

// What the two halves of `inject` exchange.

namespace cufault {

struct InjectSettings {
  std::vector<std::string> rules{};  ///< As they were written.

  static constexpr const char* key = "inject";
  static void fields(auto& field, auto& self) { field("rule", self.rules); }
};

/// For the rule `on-request`: the program gives its own rules, and says when they apply.
struct InjectOnRequestSettings {
  static constexpr const char* key = "inject.on_request";
  static void fields(auto& /*field*/, auto& /*self*/) {}
};

struct InjectOnRequestCounters {
  std::uint64_t requests = 0;  ///< With any verb.

  static constexpr const char* key = "inject.on_request";
};

struct InjectCounters {
  struct OfRule {
    std::uint64_t matched = 0;
    std::uint64_t fired = 0;
  };

  std::array<OfRule, max_rules> rules{};

  static constexpr const char* key = "inject";
};

struct Firing {
  std::size_t rule = 0;       ///< Its index in the settings.
  std::uint64_t ordinal = 0;  ///< Which of the rule's matches this was.
  int process = 0;
  std::optional<std::uint64_t> corrupted_byte{};
  CallSite site{};

  static constexpr const char* key = "inject.firing";
  static void fields(auto& field, auto& self) {
    field("rule", self.rule);
    field("ordinal", self.ordinal);
    field("process", self.process);
    field("corrupted_byte", self.corrupted_byte);
  }
};

/// Logged if a rule names a kernel, to show what it could have named.
struct LaunchedKernel {
  std::string name{};

  static constexpr const char* key = "inject.kernel";
  static void fields(auto& field, auto& self) { field("name", self.name); }
};

}  // namespace cufault
