#pragma once

#include <cufault/core/check_log.hpp>

namespace cufault {

/// What a kernel does about a bad value.
enum class Check {
  off,   ///< Nothing: the check is compiled out.
  hard,  ///< A device assert, whether or not NDEBUG is defined. The error is sticky.
  soft,  ///< The kernel skips the access, and reports to a CheckLog.
};

/// A policy that is chosen at run time. with_checker() turns it into a kernel's Checker.
class Checks {
 public:
  static Checks off() noexcept { return {Check::off, nullptr}; }
  static Checks hard() noexcept { return {Check::hard, nullptr}; }
  static Checks soft(CheckLog& log) noexcept { return {Check::soft, &log}; }

  [[nodiscard]] Check policy() const noexcept { return policy_; }

  /// Null unless the policy is soft.
  [[nodiscard]] CheckLog* log() const noexcept { return log_; }

 private:
  Checks(Check policy, CheckLog* log) noexcept : policy_(policy), log_(log) {}

  Check policy_;
  CheckLog* log_;
};

}  // namespace cufault
