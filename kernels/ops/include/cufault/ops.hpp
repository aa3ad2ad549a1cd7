#pragma once

// Kernels that validate their input, and their references on the CPU. The guide is
// docs/guides/checks.md.
//
// Each operation queues its work on the context's stream and does not wait for it. A bad argument
// throws std::invalid_argument before anything is queued; a failed CUDA call throws cufault::Error.

#include <cufault/ops/batch_norm.hpp>
#include <cufault/ops/gather.hpp>
#include <cufault/ops/losses.hpp>
#include <cufault/ops/nms.hpp>
#include <cufault/ops/tensor.hpp>
