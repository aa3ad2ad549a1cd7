#pragma once

#include <cufault/base/exit_code.hpp>
#include <cufault/system/stop_flag.hpp>

namespace cufault::audit {

inline void refuse_if_interrupted(const StopFlag& stop) {
  if (stop.raised()) {
    throw CommandError(exit_code::signal_base + stop.signal(), "interrupted");
  }
}

}  // namespace cufault::audit
