#pragma once

#include <cufault/core/checks.hpp>
#include <cufault/ops/context.hpp>
#include <cufault/ops/tensor.hpp>

// Reading and adding slices by index. A negative `axis` counts from the last.

namespace cufault::ops {

/// The shape of `data`, with that of `indices` in the place of `axis`.
Shape gathered_shape(const Shape& data, const Shape& indices, int axis);

/// ONNX's Gather: a negative index counts from the end of the axis. Checks each index. With soft
/// checks, the slices of a bad index are NaN.
void gather(Context& context, Checks checks, const Input& data, const Input& indices, int axis,
            const Output& output);

/// Adds slice i of `source` to slice indices[i] of `data`. `indices` has one dimension, and none is
/// negative. Where an index repeats, the order of the additions, and so their rounding, may vary.
/// With soft checks, a bad index makes all of `data` NaN: any slice may be the one that was meant.
void index_add(Context& context, Checks checks, const Output& data, const Input& indices, int axis,
               const Input& source);

namespace reference {

HostTensor gather(const HostTensor& data, const HostTensor& indices, int axis);
HostTensor index_add(HostTensor data, const HostTensor& indices, int axis,
                     const HostTensor& source);

}  // namespace reference
}  // namespace cufault::ops
