#pragma once

#include <cstdint>
#include <functional>

#include <cufault/shim/driver.hpp>
#include <cufault/shim/event.hpp>
#include <cufault/shim/session.hpp>

// Entry points describe each call as an event, and know no tool.
//
// CUFAULT_ENTRY(name, (parameters), (arguments), result) defines an entry point. `result` may use:
//   entry  this entry point
//   real   the driver's function of the same name
//   run    calls `real` with the program's arguments
// CUFAULT_STREAM_ENTRY also defines the variant that per-thread default streams call.

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters bring their own.
#define CUFAULT_DEFINE_ENTRY(name, default_stream, parameters, arguments, ...) \
  extern "C" CUresult name parameters {                                        \
    static constinit const DriverFunction<decltype(name)> real(#name);         \
    [[maybe_unused]] const Entry entry{#name, default_stream};                 \
    const auto forward = [&] { return real arguments; };                       \
    [[maybe_unused]] const Run run = std::cref(forward);                       \
    return __VA_ARGS__;                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define CUFAULT_ENTRY(name, ...) CUFAULT_DEFINE_ENTRY(name, CU_STREAM_LEGACY, __VA_ARGS__)

#define CUFAULT_STREAM_ENTRY(name, suffix, ...)             \
  CUFAULT_DEFINE_ENTRY(name, CU_STREAM_LEGACY, __VA_ARGS__) \
  CUFAULT_DEFINE_ENTRY(name##suffix, CU_STREAM_PER_THREAD, __VA_ARGS__)

// For a function whose signature is unknown, since the driver may be newer than cuda.h: pass on
// every register and stack word that could hold an argument, which x86-64 and AArch64 both allow.
// No function takes more than 15 integers, or 2 floats.
#define CUFAULT_ANY_PARAMETERS                                                                    \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, \
      Word m, Word n, Word o, Word p, Word q, Word r, double x, double y
#define CUFAULT_ANY_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, x, y

// An entry point whose event needs no argument, and so no declaration in this toolkit's cuda.h.
#define CUFAULT_OPAQUE_ENTRY(name, ...)                                                 \
  CUresult entry_##name(CUFAULT_ANY_PARAMETERS) __asm__(#name);                         \
  CUresult entry_##name(CUFAULT_ANY_PARAMETERS) {                                       \
    static constinit const DriverFunction<AnyFunction> real(#name);                     \
    return dispatch({#name}, __VA_ARGS__, [&] { return real(CUFAULT_ANY_ARGUMENTS); }); \
  }

namespace cufault::shim {

using Word = std::uintptr_t;
using AnyFunction = CUresult(CUFAULT_ANY_PARAMETERS);

/// Made at the first call, and never destroyed, since programs call CUDA as they exit.
Session& session();

/// `stream` is as the program gave it.
inline CUresult dispatch(const Entry& entry, const EventDetails& details, CUstream stream,
                         const Run& run) {
  return session().dispatch({entry, entry.resolve(stream), details}, run);
}

inline CUresult dispatch(const Entry& entry, const EventDetails& details, const Run& run) {
  return dispatch(entry, details, nullptr, run);
}

}  // namespace cufault::shim
