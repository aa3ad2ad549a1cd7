#pragma once

#include <array>
#include <span>
#include <string_view>

#include <cufault/base/names.hpp>

// What cufault knows of each error code. The runtime and the driver API share their numbers.

namespace cufault {

/// What an error does to the process that gets it.
enum class ErrorEffect {
  passing,       ///< One call failed, and the next may work.
  no_start,      ///< CUDA did not start, and will not in this process.
  kernel_fault,  ///< A kernel faulted while it ran. The context is lost, and there is an Xid.
  context_lost,  ///< The hardware or the driver ended the context.
};

constexpr auto names_of(ErrorEffect /*tag*/) {
  return std::to_array<std::string_view>({"passing", "no_start", "kernel_fault", "context_lost"});
}

struct ErrorFacts {
  int code;
  std::string_view name;
  std::string_view message;  ///< As cudaGetErrorString() gives it.
  std::string_view cause{};
  std::string_view remedy{};
  std::string_view cases{};  ///< The catalogue cases that reproduce it, separated by spaces.
  ErrorEffect effect = ErrorEffect::passing;
};

/// By code, from cudaSuccess on.
std::span<const ErrorFacts> error_table();

/// Null for a number that no CUDA error has.
const ErrorFacts* find_error(int code);

/// Another name or message for a code.
struct ErrorAlias {
  int code;
  std::string_view text;
};

/// Driver API names that differ from the runtime's by more than spelling, and former names.
std::span<const ErrorAlias> other_error_names();

/// The messages of earlier runtimes.
std::span<const ErrorAlias> other_error_messages();

/// Today's code for a number that the runtime gave before CUDA 10.1, or 0 if it has not changed.
int code_for_old_number(int number);

}  // namespace cufault
