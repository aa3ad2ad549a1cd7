#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

namespace cufault {

/// A checked value or a bound, in the type that it was compared in.
using CheckedValue = std::variant<std::int64_t, float, double>;

/// The shortest text that reads back as the value. Every NaN is "nan".
inline std::string to_string(const CheckedValue& value) {
  std::array<char, 32> digits{};
  const auto write = [&](auto number) {
    return std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  };
  const std::string text(digits.data(), std::visit(write, value));
  return text == "-nan" ? "nan" : text;
}

/// What soft checks found: the first offender, and how many there were.
struct CheckFailure {
  std::string claim{};  ///< Truncated to the first 64 bytes.
  std::string file{};   ///< Truncated to the last 64 bytes.
  int line = 0;
  std::int64_t position = 0;
  CheckedValue value{};
  CheckedValue low{};  ///< The minimum allowed; `high` is the maximum.
  CheckedValue high{};
  std::uint64_t count = 0;  ///< Summed over all checks that share the log.
};

inline std::string to_string(const CheckFailure& failure) {
  return failure.file + ":" + std::to_string(failure.line) + ": `" + failure.claim +
         "` failed at position " + std::to_string(failure.position) + ": " +
         to_string(failure.value) + " is outside [" + to_string(failure.low) + ", " +
         to_string(failure.high) + "] (" + std::to_string(failure.count) +
         (failure.count == 1 ? " failure)" : " failures)");
}

/// A soft check has failed. CUDA can still be used.
class CheckError : public std::runtime_error {
 public:
  explicit CheckError(CheckFailure failure)
      : std::runtime_error(to_string(failure)), failure_(std::move(failure)) {}

  [[nodiscard]] const CheckFailure& failure() const noexcept { return failure_; }

 private:
  CheckFailure failure_;
};

}  // namespace cufault
