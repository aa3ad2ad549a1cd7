#pragma once

#include <cstdint>

#include <cufault/core/checks.hpp>
#include <cufault/ops/context.hpp>
#include <cufault/ops/tensor.hpp>

namespace cufault::ops {

inline constexpr std::int64_t max_boxes = std::int64_t{1} << 24U;

/// Marks an invalid result. Unlike -1, gather() also rejects it as an index.
inline constexpr std::int32_t spoiled_index = INT32_MIN;

/// Non-maximum suppression: drops each box whose intersection over union with a better one that is
/// kept is above `threshold`. Of equal scores, the first is the better.
///
/// `boxes` is (n, 4), as x1, y1, x2, y2, and `scores` (n). `kept` is (n), and gets the indices of
/// the boxes that stay, best first, and then -1. The scalar `count` gets their number.
///
/// Checks that corners are finite and in order, and that no score is NaN. With soft checks, a bad
/// box makes `count` -1, and all of `kept` spoiled_index.
void nms(Context& context, Checks checks, const Input& boxes, const Input& scores, float threshold,
         const Output& kept, const Output& count);

namespace reference {

/// The indices that nms() writes to `kept`.
HostTensor nms(const HostTensor& boxes, const HostTensor& scores, double threshold);

}  // namespace reference
}  // namespace cufault::ops
