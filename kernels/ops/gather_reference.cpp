#include <algorithm>
#include <functional>

#include <cufault/ops/gather.hpp>

#include "axis.hpp"
#include "reference.hpp"

namespace cufault::ops::reference {

HostTensor gather(const HostTensor& data, const HostTensor& indices, int axis) {
  require_shape("gather", "data", data, data.shape);
  require_shape("gather", "indices", indices, indices.shape);
  const Axis around("reference::gather", data.shape, axis);
  HostTensor output = filled(gathered_shape(data.shape, indices.shape, axis), poison);
  auto slice = output.values.begin();
  for (std::int64_t outer = 0; outer < around.outer; ++outer) {
    for (const double given : indices.values) {
      const double index = given < 0 ? given + static_cast<double>(around.extent) : given;
      if (is_index(index, around.extent)) {
        const std::int64_t row = (outer * around.extent) + static_cast<std::int64_t>(index);
        std::copy_n(data.values.begin() + (row * around.inner), around.inner, slice);
      }
      slice += around.inner;
    }
  }
  return output;
}

HostTensor index_add(HostTensor data, const HostTensor& indices, int axis,
                     const HostTensor& source) {
  const Axis around("reference::index_add", data.shape, axis);
  require_shape("index_add", "data", data, data.shape);
  require_shape("index_add", "indices", indices, {std::ssize(indices.values)});
  require_shape("index_add", "source", source, gathered_shape(data.shape, indices.shape, axis));
  auto slice = source.values.begin();
  for (std::int64_t outer = 0; outer < around.outer; ++outer) {
    for (const double index : indices.values) {
      if (!is_index(index, around.extent)) {
        return filled(data.shape, poison);
      }
      const std::int64_t row = (outer * around.extent) + static_cast<std::int64_t>(index);
      const auto target = data.values.begin() + (row * around.inner);
      std::transform(slice, slice + around.inner, target, target, std::plus<>());
      slice += around.inner;
    }
  }
  return data;
}

}  // namespace cufault::ops::reference
