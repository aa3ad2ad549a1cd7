#pragma once

#include <cfloat>
#include <cstdint>
#include <type_traits>

#include <cuda_runtime.h>

#include <cufault/core/checks.hpp>
#include <cufault/core/detail/check_record.hpp>

// What a device assert() calls. NDEBUG removes the C library's declaration along with the macro.
#ifdef __NVCC__
extern "C" __host__ __device__ void __assert_fail(const char*, const char*, unsigned,
                                                  const char*) noexcept __attribute__((noreturn));
#endif

// nvcc does not apply -fmacro-prefix-map to __builtin_FILE(). cufault's own build, whose checks are
// all in its source folder, sets this instead to leave that folder out of reports.
#ifndef CUFAULT_DETAIL_SOURCE_PREFIX_LENGTH
#define CUFAULT_DETAIL_SOURCE_PREFIX_LENGTH 0
#endif

namespace cufault {

/// A check's condition as text, such as "label < classes", and its source location.
struct Claim {
  // NOLINTNEXTLINE(*-explicit-constructor): made from a literal, so that it gets the caller's line.
  __host__ __device__ Claim(const char* claim, const char* in_file = __builtin_FILE(),
                            int at_line = __builtin_LINE(),
                            const char* in_function = __builtin_FUNCTION())
      : text(claim),
        file(in_file + CUFAULT_DETAIL_SOURCE_PREFIX_LENGTH),
        function(in_function),
        line(at_line) {}

  const char* text;
  const char* file;
  const char* function;
  int line;
};

namespace detail {

/// The type that a T is compared in. Integers are never narrowed, so 2^32 + k cannot pass for k.
template <class T>
using Compared = std::conditional_t<std::is_integral_v<T>, std::int64_t,
                                    std::conditional_t<std::is_same_v<T, double>, double, float>>;

/// A uint64 of 2^63 or more becomes the greatest int64, so that it cannot pass for a negative one.
template <class T>
__device__ Compared<T> to_compared(T value) {
  if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(std::int64_t)) {
    return value > INT64_MAX ? INT64_MAX : static_cast<std::int64_t>(value);
  } else {
    return static_cast<Compared<T>>(value);
  }
}

template <class T>
inline constexpr ValueKind kind_of = ValueKind::int64;
template <>
inline constexpr ValueKind kind_of<float> = ValueKind::float32;
template <>
inline constexpr ValueKind kind_of<double> = ValueKind::float64;

template <class T>
__device__ Word bits_of(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<Word>(value);
  } else {
    return static_cast<Word>(__double_as_longlong(value));
  }
}

struct AtomicRaise {
  __device__ Word operator()(Word* word, Word value) const { return atomicMax(word, value); }
};

/// Out of line, so that a check adds only a comparison and a branch to the kernel's own code.
template <class T>
__device__ __noinline__ void report(CheckRecord* record, std::uint32_t launch, const char* claim,
                                    const char* file, int line, std::int64_t position, T value,
                                    T low, T high) {
  atomicAdd(&record->count, Word{1});
  offer(*record, launch,
        {claim, file, line, kind_of<T>, position, bits_of(value), bits_of(low), bits_of(high)},
        AtomicRaise{});
}

}  // namespace detail

/// Checks values inside a kernel, which takes a Checker by value and is a template on `policy`.
///
/// Each check returns whether the kernel may go on to use the value. If not, leave the access out,
/// and write NaN or the like where its result would have gone. `position` is the place of the value
/// in its array: the failure at the lowest position is reported. For that to be the same on
/// every run, a check's line and a position must together stand for one value.
template <Check policy>
class Checker {
 public:
  Checker() { static_assert(policy != Check::soft, "a soft Checker needs a CheckLog"); }

  /// Make a Checker for each launch: that is how the log knows which launch came first.
  explicit Checker(CheckLog& log) : ticket_(log.next_ticket()) {}

  /// 0 <= value < size.
  template <class Integer>
  __device__ bool index(Integer value, std::int64_t size, std::int64_t position,
                        Claim claim) const {
    static_assert(std::is_integral_v<Integer>, "an index is an integer");
    const std::int64_t wide = detail::to_compared(value);
    return judge(wide >= 0 && wide < size, wide, std::int64_t{0}, size - 1, position, claim);
  }

  /// low <= value <= high. NaN fails.
  template <class T>
  __device__ bool between(T value, detail::Compared<T> low, detail::Compared<T> high,
                          std::int64_t position, Claim claim) const {
    const auto wide = detail::to_compared(value);
    return judge(wide >= low && wide <= high, wide, low, high, position, claim);
  }

  /// Neither NaN nor infinite.
  template <class Real>
  __device__ bool finite(Real value, std::int64_t position, Claim claim) const {
    static_assert(!std::is_integral_v<Real>, "an integer is always finite");
    using Wide = detail::Compared<Real>;
    constexpr auto most = static_cast<Wide>(std::is_same_v<Wide, double> ? DBL_MAX : FLT_MAX);
    const Wide wide = detail::to_compared(value);
    return judge(fabs(wide) <= most, wide, -most, most, position, claim);
  }

  /// A checker that gives the same answers, but reports or asserts only if `condition` holds. Where
  /// several threads check one value, let one of them report, so that it is counted once.
  [[nodiscard]] __device__ Checker reporting_if(bool condition) const {
    Checker copy = *this;
    copy.silent_ = silent_ || !condition;
    return copy;
  }

 private:
  template <class T>
  __device__ bool judge([[maybe_unused]] bool holds, [[maybe_unused]] T value,
                        [[maybe_unused]] T low, [[maybe_unused]] T high,
                        [[maybe_unused]] std::int64_t position,
                        [[maybe_unused]] Claim claim) const {
    if constexpr (policy != Check::off) {
      if (__builtin_expect(static_cast<long>(!holds && !silent_), 0) != 0) {
        if constexpr (policy == Check::hard) {
          __assert_fail(claim.text, claim.file, claim.line, claim.function);
        } else {
          detail::report(ticket_.record, ticket_.launch, claim.text, claim.file, claim.line,
                         position, value, low, high);
        }
      }
    }
    return holds || policy == Check::off;
  }

  CheckLog::Ticket ticket_{};
  bool silent_ = false;
};

/// Calls `launch` with the Checker that `checks` stands for.
template <class Launch>
void with_checker(Checks checks, Launch&& launch) {
  switch (checks.policy()) {
    case Check::off: launch(Checker<Check::off>()); break;
    case Check::hard: launch(Checker<Check::hard>()); break;
    case Check::soft: launch(Checker<Check::soft>(*checks.log())); break;
  }
}

}  // namespace cufault
