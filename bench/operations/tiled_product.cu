// Where checks do cost: a matrix product that waits for arithmetic rather than memory, and checks
// that its operands are finite either at each use, or once as a tile is loaded.

#include <cmath>

#include <cuda/std/array>

#include <cufault/bench.hpp>
#include <cufault/checks.cuh>

#include "../support/agreement.hpp"
#include "../support/inputs.hpp"

namespace cufault::benchmarks {
namespace {

constexpr int size = 4096;
constexpr int tile = 128;
constexpr int depth = 8;
constexpr int side = 16;  // A block is side x side threads,
constexpr int each = 8;   // and a thread computes each x each results, as four blocks of 4 x 4.
constexpr int right_positions = size * size;  // In reports, the right matrix follows the left.

enum class Place { inner_loop, hoisted };

using Values = cuda::std::array<float, each>;
using Tile = cuda::std::array<cuda::std::array<float4, tile / 4>, depth>;

template <Check policy>
__device__ float4 checked(float4 values, std::int64_t position, Checker<policy> checks) {
  const auto one = [&](float value, int offset) {
    return checks.finite(value, position + offset, "the operand is finite") ? value : NAN;
  };
  return {one(values.x, 0), one(values.y, 1), one(values.z, 2), one(values.w, 3)};
}

/// One thread's operands from a row of a tile, whose first value is at `position`.
template <Place place, Check policy>
__device__ Values operands(const Tile& staged, int row, int thread, std::int64_t position,
                           Checker<policy> checks) {
  const auto use = [&](std::int64_t group) {
    const float4 values = staged[row][group];
    return place == Place::inner_loop ? checked(values, position + (4 * group), checks) : values;
  };
  const float4 first = use(thread);
  const float4 second = use(thread + side);
  return {first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w};
}

/// product = transpose(left) * right, all size x size.
// NOLINTBEGIN(readability-non-const-parameter): it misses the stores to `product`.
template <Place place, Check policy>
__global__ __launch_bounds__(side* side, 2) void multiply(const float* left, const float* right,
                                                          float* product, Checker<policy> checks) {
  __shared__ Tile left_tile;
  __shared__ Tile right_tile;
  const auto thread = static_cast<int>(threadIdx.x);
  const int down = thread / side;
  const int across = thread % side;
  const int top = static_cast<int>(blockIdx.y) * tile;
  const int start = static_cast<int>(blockIdx.x) * tile;
  const int load_row = thread / (tile / 4);
  const int load_column = thread % (tile / 4);
  const auto load = [&](const float* matrix, int place_in_matrix, int first_position) {
    const float4 values = *reinterpret_cast<const float4*>(matrix + place_in_matrix);
    return place == Place::hoisted ? checked(values, first_position + place_in_matrix, checks)
                                   : values;
  };

  cuda::std::array<Values, each> sums{};
  for (int step = 0; step < size; step += depth) {
    const int offset = ((step + load_row) * size) + (4 * load_column);
    const float4 from_left = load(left, offset + top, 0);
    const float4 from_right = load(right, offset + start, right_positions);
    __syncthreads();
    left_tile[load_row][load_column] = from_left;
    right_tile[load_row][load_column] = from_right;
    __syncthreads();
#pragma unroll
    for (int row = 0; row < depth; ++row) {
      const Values lefts =
          operands<place>(left_tile, row, down, ((step + row) * size) + top, checks);
      const Values rights = operands<place>(
          right_tile, row, across, right_positions + ((step + row) * size) + start, checks);
#pragma unroll
      for (int cell = 0; cell < each * each; ++cell) {
        sums[cell / each][cell % each] += lefts[cell / each] * rights[cell % each];
      }
    }
  }

  const auto spread = [](int group, int index) {
    return (4 * (group + (index / 4 * side))) + (index % 4);
  };
#pragma unroll
  for (int cell = 0; cell < each * each; ++cell) {
    product[((top + spread(down, cell / each)) * size) + start + spread(across, cell % each)] =
        sums[cell / each][cell % each];
  }
}
// NOLINTEND(readability-non-const-parameter)

/// The left matrix repeats `period` columns, so the product repeats as many rows.
struct Operands {
  static constexpr int period = 7;

  Operands() {
    Random random;
    const ops::HostTensor columns = random.uniform(ops::Type::fp32, {size, period}, -1, 1);
    right = random.uniform(ops::Type::fp32, {size, size}, -1, 1);
    left = right;
    product_rows = {{period, size}, std::vector<double>(std::size_t{period} * size)};
    for (std::size_t step = 0; step < size; ++step) {
      for (std::size_t column = 0; column < size; ++column) {
        left.values[(step * size) + column] = columns.values[(step * period) + (column % period)];
        for (std::size_t row = 0; row < period; ++row) {
          product_rows.values[(row * size) + column] +=
              columns.values[(step * period) + row] * right.values[(step * size) + column];
        }
      }
    }
  }

  ops::HostTensor left;
  ops::HostTensor right;
  ops::HostTensor product_rows;
};

void measure_product(Bench& bench) {
  cudaStream_t stream = bench.stream();
  const Operands host;
  const ops::Tensor left(ops::Type::fp32, host.left, stream);
  const ops::Tensor right(ops::Type::fp32, host.right, stream);
  const ops::Tensor expected = repeat(ops::Type::fp32, host.product_rows, {size, size}, stream);
  ops::Tensor product(ops::Type::fp32, {size, size});
  CheckLog log;
  const auto add = [&]<Place place>(const char* name, Checks checks) {
    bench.add(name, [&, checks] {
      with_checker(checks, [&](auto checker) {
        multiply<place><<<dim3(size / tile, size / tile), side * side, 0, stream>>>(
            static_cast<const float*>(ops::Input(left).data),
            static_cast<const float*>(ops::Input(right).data),
            static_cast<float*>(ops::Output(product).data), checker);
      });
    });
  };
  add.operator()<Place::hoisted>("off", Checks::off());
  add.operator()<Place::inner_loop>("hard_inner", Checks::hard());
  add.operator()<Place::inner_loop>("soft_inner", Checks::soft(log));
  add.operator()<Place::hoisted>("hard_hoisted", Checks::hard());
  add.operator()<Place::hoisted>("soft_hoisted", Checks::soft(log));
  bench.measure(
      {.reset = [&] { poison(product, stream); },
       .is_right = [&] { return !log.failed() && agree(product, expected, 1e-3, stream); }});
}

}  // namespace

CUFAULT_BENCHMARKS(tiled_product) {
  benchmarks.add({.name = "tiled_product/4096x4096x4096/fp32",
                  .variants = {"off", "hard_inner", "soft_inner", "hard_hoisted", "soft_hoisted"},
                  .modes = {Mode::warm},
                  .needs = {.memory = std::uint64_t{1} << 30U}},
                 measure_product);
}

}  // namespace cufault::benchmarks
