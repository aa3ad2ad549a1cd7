#pragma once

#include <string>

#include <cufault/execute/suite_client.hpp>

namespace cufault {

/// The value of CUDA_VISIBLE_DEVICES that shows only `device`, which is an index or a UUID. It is
/// never a GPU that the inherited value hides, since that is how schedulers hand GPUs out. Throws a
/// CommandError if there are GPUs and `device` is none of them.
std::string select_device(const std::string& device, const Suite& suite,
                          const ChildSettings& settings, const StopFlag& stop);

}  // namespace cufault
