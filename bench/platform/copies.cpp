// How fast bytes reach the GPU, leave it, and move within it.

#include <algorithm>
#include <memory>

#include <cufault/bench.hpp>

namespace cufault::bench {
namespace {

enum class Place { device, pinned, pageable };

using Memory = std::shared_ptr<void>;

Memory allocate(Place place, std::size_t bytes) {
  void* memory = nullptr;
  switch (place) {
    case Place::device: check(cudaMalloc(&memory, bytes)); return {memory, cudaFree};
    case Place::pinned: check(cudaMallocHost(&memory, bytes)); return {memory, cudaFreeHost};
    case Place::pageable: break;
  }
  return {::operator new(bytes), [](void* block) { ::operator delete(block); }};
}

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
}

void measure_copy(Bench& bench, Place from, Place to, std::size_t bytes) {
  constexpr char pattern = 0x5A;
  const Memory source = allocate(from, bytes);
  const Memory target = allocate(to, bytes);
  std::vector<char> staging(bytes);
  const auto copy_and_wait = [&](void* into, const void* out_of) {
    copy(into, out_of, bytes, bench.stream());
    check(cudaStreamSynchronize(bench.stream()), "cudaStreamSynchronize");
  };
  const auto fill = [&](const Memory& memory, char value) {
    std::ranges::fill(staging, value);
    copy_and_wait(memory.get(), staging.data());
  };
  fill(source, pattern);
  bench.add("default", {.launch = [&] { copy(target.get(), source.get(), bytes, bench.stream()); },
                        .capturable = false});
  bench.measure({
      .bytes = from == to ? 2 * bytes : bytes,  // Within the GPU, each is read and written.
      .reset = [&] { fill(target, 0); },
      .is_right =
          [&] {
            copy_and_wait(staging.data(), target.get());
            return std::ranges::all_of(staging, [](char byte) { return byte == pattern; });
          },
  });
}

}  // namespace

CUFAULT_BENCHMARKS(copies) {
  const auto add = [&](const char* name, Place from, Place to, Mode mode) {
    constexpr std::size_t bytes = std::size_t{64} << 20U;
    benchmarks.add({.name = name, .variants = {"default"}, .modes = {mode}},
                   [=](Bench& bench) { measure_copy(bench, from, to, bytes); });
  };
  add("copy/pinned_to_device", Place::pinned, Place::device, Mode::warm);
  add("copy/device_to_pinned", Place::device, Place::pinned, Mode::warm);
  add("copy/pageable_to_device", Place::pageable, Place::device, Mode::host);
  add("copy/device_to_device", Place::device, Place::device, Mode::cold);
}

}  // namespace cufault::bench
