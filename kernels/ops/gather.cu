// A gather only moves bits, so one kernel serves every type, in the widest unit that divides a
// slice.

#include <cufault/checks.cuh>
#include <cufault/ops/gather.hpp>

#include "arguments.hpp"
#include "device/integers.cuh"
#include "device/pack.cuh"
#include "device/slices.cuh"

namespace cufault::ops {
namespace {

template <Check policy>
__device__ bool is_in_axis(std::int64_t index, std::int64_t extent, std::int64_t position,
                           Checker<policy> checks) {
  return checks.between(index, -extent, extent - 1, position, "-extent <= index < extent");
}

// No __restrict__: it lets the compiler move loads below stores, which leaves fewer in flight.
template <class Stored, class Offset, Check policy>
__global__ __launch_bounds__(slice_threads,
                             resident_blocks(sizeof(Offset) == 4 ? 8 : 4) * block_threads /
                                 slice_threads) void gather_slices(const Stored* data,
                                                                   IntegerReader indices,
                                                                   Stored* output,
                                                                   Slices<Offset> slices,
                                                                   Checker<policy> checks) {
  const std::int64_t extent = slices.extent();
  Array<std::int64_t, units_each_thread> chosen;
#pragma unroll
  for (int step = 0; step < units_each_thread; ++step) {
    chosen[step] = indices[slices.unit(step).position];
  }
  // Reporting comes last, so that no call stands between the loads.
  bool good = true;
  Array<Stored, units_each_thread> values;
#pragma unroll
  for (int step = 0; step < units_each_thread; ++step) {
    const Unit<Offset> unit = slices.unit(step);
    const std::int64_t index = chosen[step];
    const bool usable = is_in_axis(index, extent, unit.position, checks.reporting_if(false));
    good &= usable;
    values[step] =
        usable ? data[slices.indexed(unit, index < 0 ? index + extent : index)] : poison<Stored>();
  }
#pragma unroll
  for (int step = 0; step < units_each_thread; ++step) {
    if (const Unit<Offset> unit = slices.unit(step); unit.exists) {
      output[unit.dense] = values[step];
    }
  }
  if (!good) {
#pragma unroll 1
    for (int step = 0; step < units_each_thread; ++step) {
      const Unit<Offset> unit = slices.unit(step);
      is_in_axis(indices[unit.position], extent, unit.position,
                 checks.reporting_if(unit.owns_index));
    }
  }
}

/// Calls `launch` with the widest unit that divides `offsets`.
template <int bytes = pack_bytes, class Launch>
void with_unit(std::uintptr_t offsets, Launch launch) {
  if constexpr (bytes > 2) {
    if (offsets % bytes != 0) {
      with_unit<bytes / 2>(offsets, launch);
      return;
    }
  }
  launch(Bits<bytes>{});
}

}  // namespace

void gather(Context& context, Checks checks, const Input& data, const Input& indices, int axis,
            const Output& output) {
  constexpr std::string_view name = "gather";
  const Argument table = Argument(name, "data", data).holds_reals().has_rank_from(1);
  const Argument places = Argument(name, "indices", indices).holds_integers();
  Argument(name, "output", output)
      .has_type(data.type)
      .has_shape(gathered_shape(data.shape, indices.shape, axis))
      .is_apart_from(table)
      .is_apart_from(places);
  if (output.count() == 0) {
    return;
  }

  const Axis around(name, data.shape, axis);
  const std::size_t slice_bytes = around.inner * size_of(data.type);
  const std::uintptr_t offsets = address_of(data.data) | address_of(output.data) | slice_bytes;
  with_unit(offsets, [&]<class Stored>(Stored /*tag*/) {
    with_slices(around, indices.count(), slice_bytes / sizeof(Stored), [&](auto slices) {
      with_checker(checks, [&](auto checker) {
        gather_slices<<<slices.blocks(), slice_threads, 0, context.stream()>>>(
            static_cast<const Stored*>(data.data), IntegerReader(indices),
            static_cast<Stored*>(output.data), slices, checker);
      });
    });
  });
  check(cudaGetLastError(), name);
}

}  // namespace cufault::ops
