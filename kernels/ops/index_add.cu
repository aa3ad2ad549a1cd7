#include <cufault/checks.cuh>
#include <cufault/ops/gather.hpp>

#include "arguments.hpp"
#include "device/atomic_add.cuh"
#include "device/integers.cuh"
#include "device/slices.cuh"

namespace cufault::ops {
namespace {

template <class T, class Offset>
struct Addition {
  T* data = nullptr;
  std::int64_t data_count = 0;
  IntegerReader indices;
  const T* source = nullptr;
  Slices<Offset> slices;

  template <Check policy>
  __device__ bool is_in_axis(std::int64_t index, std::int64_t position,
                             Checker<policy> checks) const {
    return checks.index(index, slices.extent(), position, "0 <= index < extent");
  }
};

/// Looks back only as far as the bad index before, so all warps together read each index once.
template <class T, class Offset, Check policy>
__device__ bool is_first_bad_index(const Addition<T, Offset>& job, std::int64_t position,
                                   Checker<policy> silent) {
  constexpr int each_lane = 8;
  for (; position > 0; position -= each_lane * warp_threads) {
    bool good = true;
    for (std::int64_t step = 0; step < each_lane; ++step) {
      const std::int64_t earlier =
          position - 1 - (step * warp_threads) - (threadIdx.x % warp_threads);
      good &= earlier < 0 || job.is_in_axis(job.indices[earlier], 0, silent);
    }
    if (__all_sync(whole_warp, static_cast<int>(good)) == 0) {
      return false;
    }
  }
  return true;
}

/// Called by a whole warp that has met a bad index. The warp that owns the very first one fills the
/// data with NaN, which stays NaN whether the other warps add to it before or after.
template <class T, class Offset, Check policy>
__device__ void poison_data(const Addition<T, Offset>& job, Checker<policy> silent) {
  bool owns_first = false;
#pragma unroll 1
  for (int step = 0; step < units_each_thread; ++step) {
    const Unit<Offset> unit = job.slices.unit(step);
    const bool bad = unit.owns_index && !job.is_in_axis(job.indices[unit.position], 0, silent);
    if (const unsigned lanes = __ballot_sync(whole_warp, static_cast<int>(bad)); lanes != 0) {
      const int lowest = __ffs(static_cast<int>(lanes)) - 1;
      owns_first |= is_first_bad_index(job, __shfl_sync(whole_warp, unit.position, lowest), silent);
    }
  }
  if (owns_first) {
    for (std::int64_t at = threadIdx.x % warp_threads; at < job.data_count; at += warp_threads) {
      job.data[at] = T(not_a_number);
    }
  }
}

template <int width, class T, class Offset, Check policy>
__global__ __launch_bounds__(slice_threads,
                             resident_blocks(4) * block_threads /
                                 slice_threads) void add_slices(Addition<T, Offset> job,
                                                                Checker<policy> checks) {
  Array<std::int64_t, units_each_thread> chosen;
  Array<Pack<T, width>, units_each_thread> packs{};
#pragma unroll
  for (int step = 0; step < units_each_thread; ++step) {
    const Unit<Offset> unit = job.slices.unit(step);
    chosen[step] = job.indices[unit.position];
    if (unit.exists) {
      packs[step] = Pack<T, width>::load_last(job.source + (std::int64_t{unit.dense} * width));
    }
  }
  bool good = true;
#pragma unroll
  for (int step = 0; step < units_each_thread; ++step) {
    const Unit<Offset> unit = job.slices.unit(step);
    const bool usable = job.is_in_axis(chosen[step], 0, checks.reporting_if(false));
    good &= usable;
    if (usable && unit.exists) {
      const std::int64_t place = job.slices.indexed(unit, chosen[step]);
      add_atomically(job.data + (place * width), packs[step]);
    }
  }
  if (!good) {
#pragma unroll 1
    for (int step = 0; step < units_each_thread; ++step) {
      const Unit<Offset> unit = job.slices.unit(step);
      job.is_in_axis(job.indices[unit.position], unit.position,
                     checks.reporting_if(unit.owns_index));
    }
  }
  if (policy == Check::soft && __all_sync(whole_warp, static_cast<int>(good)) == 0) {
    poison_data(job, checks.reporting_if(false));
  }
}

}  // namespace

void index_add(Context& context, Checks checks, const Output& data, const Input& indices, int axis,
               const Input& source) {
  constexpr std::string_view name = "index_add";
  const Argument table = Argument(name, "data", data).holds_reals().has_rank_from(1);
  const Axis around(name, data.shape, axis);
  Argument(name, "indices", indices).holds_integers().has_rank(1).is_apart_from(table);
  Argument(name, "source", source)
      .has_type(data.type)
      .has_shape(gathered_shape(data.shape, indices.shape, axis))
      .is_apart_from(table);
  if (source.count() == 0) {
    return;
  }

  const std::uintptr_t offsets =
      address_of(data.data) | address_of(source.data) | (around.inner * size_of(data.type));
  with_packs(data.type, offsets, [&]<class T, class Width>(T /*tag*/, Width /*tag*/) {
    with_slices(around, indices.count(), around.inner / Width::value,
                [&]<class Offset>(Slices<Offset> slices) {
                  const Addition<T, Offset> job{static_cast<T*>(data.data), data.count(),
                                                IntegerReader(indices),
                                                static_cast<const T*>(source.data), slices};
                  with_checker(checks, [&](auto checker) {
                    add_slices<Width::value>
                        <<<slices.blocks(), slice_threads, 0, context.stream()>>>(job, checker);
                  });
                });
  });
  check(cudaGetLastError(), name);
}

}  // namespace cufault::ops
