// A thread's own arrays and stack. Nothing here can overwrite a return address.

#include "../support/fill.cuh"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device code.

constexpr int max_neighbours = 16;

/// It calls nothing, so its stack holds only `list`.
__global__ void count_neighbours(int* counted, int neighbours, int room) {
  volatile struct {
    int ids[max_neighbours];
    int count;
  } list{};
  for (int index = 0; index < min(neighbours, room); ++index) {
    list.ids[index] = fill_value;
    list.count = list.count + 1;
  }
  *counted = list.count;
}

__global__ void look_up_gamma(int* output, const unsigned* pixel, unsigned channel_mask) {
  volatile int table[256];
  for (volatile int& entry : table) {
    entry = *output + fill_value;
  }
  *output = table[*pixel & channel_mask];
}

/// The array keeps the compiler from turning the recursion into a loop.
// NOLINTNEXTLINE(misc-no-recursion)
__device__ __noinline__ int length_by_recursion(const int* next, int node) {
  volatile int frame[8];
  frame[node % 8] = 1;
  return next[node] == 0 ? 1 : length_by_recursion(next, next[node]) + frame[node % 8];
}

// NOLINTEND(modernize-avoid-c-arrays)

__global__ void measure_list(int* length, const int* next, bool recurses) {
  if (recurses) {
    *length = length_by_recursion(next, 0);
    return;
  }
  *length = 1;
  for (int node = 0; next[node] != 0; node = next[node]) {
    ++*length;
  }
}

}  // namespace

CUFAULT_CASE(local_list_overflows, {
    .name = "memory/local_list_overflows",
    .mistake = "A thread collects 17 neighbours in a local array of 16, and overwrites the count "
               "beside it.",
    .remedy = "Stop at the array's capacity, and report that some were left out.",
    .expected = seen_on_h100(wrong_result()),
    .risk = Risk::quiet,
}) {
  constexpr int neighbours = max_neighbours + 1;
  Buffer<int> counted = zeros(trial, 1);
  trial.launch([&] {
    count_neighbours<<<1, 1, 0, trial.stream()>>>(counted.data(), neighbours,
                                                  trial.faulty() ? neighbours : max_neighbours);
  });
  trial.sync();
  const int count = counted.to_host(trial.stream())[0];
  trial.verify("the count is that of the list", count == max_neighbours || count == neighbours);
}

CUFAULT_CASE(local_table_indexed_by_packed_pixel, {
    .name = "memory/local_table_indexed_by_packed_pixel",
    .mistake = "A local table of 256 entries is indexed by a whole packed pixel, and not by one "
               "channel.",
    .remedy = "Mask the index to the table's size.",
    .expected = seen_on_h100(may_go_unreported(illegal_address())),
}) {
  const Buffer<unsigned> pixel(std::vector<unsigned>{0x00102030U}, trial.stream());
  Buffer<int> output = zeros(trial, 1);
  trial.launch([&] {
    look_up_gamma<<<1, 1, 0, trial.stream()>>>(output.data(), pixel.data(),
                                               trial.faulty() ? ~0U : 0xFFU);
  });
  sync_and_verify_filled(trial, output);
}

CUFAULT_CASE(recursion_overflows_stack, {
    .name = "memory/recursion_overflows_stack",
    .mistake = "A device function recurses 2,000 deep, on a stack of 1 KiB.",
    .remedy = "Use a loop: raising cudaLimitStackSize reserves that much for every thread the GPU "
              "can hold.",
    .expected = seen_on_h100(may_go_unreported(illegal_address())),
    .sanitizer = {.finds = Finding::stack_overflow},
}) {
  constexpr int nodes = 2000;
  std::vector<int> links = counting(nodes, 1);
  links.back() = 0;
  const Buffer<int> next(links, trial.stream());
  Buffer<int> length = zeros(trial, 1);
  trial.launch([&] {
    measure_list<<<1, 1, 0, trial.stream()>>>(length.data(), next.data(), trial.faulty());
  });
  sync_and_verify(trial, "every node is counted", length, {nodes});
}

}  // namespace cufault::faults
