// Small programs for `shake` and `trace`: shake_programs NAME. Each right one checks its own
// result.

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include <cufault/core.hpp>

// NOLINTBEGIN(modernize-avoid-c-arrays): shared memory is declared as arrays.
namespace {

using cufault::Buffer;
using cufault::Event;
using cufault::Stream;

constexpr int size = 1 << 16;
constexpr int threads = 256;
constexpr int blocks = size / threads;
constexpr std::size_t bytes = size * sizeof(int);

void ok(cudaError_t error, int line = __builtin_LINE()) {
  cufault::check(error, "a call", __FILE__, line);
}

__device__ int index() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }

__global__ void set(int* values, int value) { values[index()] = value; }
__global__ void add(int* to, const int* from, int term) { to[index()] = from[index()] + term; }
__global__ void mix(int* to, const int* from) { to[index()] = (from[index()] * 5) ^ 0x155; }
__global__ void sum_floats(float* sum) {
  atomicAdd(sum, 1.0F / static_cast<float>(1 + (index() % 97)));
}
__global__ void sum_unsafely(float* sum) { *static_cast<volatile float*>(sum) = *sum + 1; }
__global__ void append(int* list, int* length) { list[atomicAdd(length, 1)] = index(); }
__global__ void shift(int* to, const int* from) { to[index()] = from[index() + 1]; }

__global__ void read_shared(int* values) {
  __shared__ volatile int tile[threads];
  values[index()] = tile[threadIdx.x];
}

int* pinned(int value) {
  int* values = nullptr;
  ok(cudaMallocHost(&values, bytes));
  std::fill_n(values, size, value);
  return values;
}

int* managed() {
  int* values = nullptr;
  ok(cudaMallocManaged(&values, bytes));
  return values;
}

void copy(void* to, const void* from, cudaStream_t stream, std::size_t count = bytes) {
  ok(cudaMemcpyAsync(to, from, count, cudaMemcpyDefault, stream));
}

void wait_for(cudaStream_t stream, cudaStream_t earlier) {
  const Event reached;
  reached.record(earlier);
  ok(cudaStreamWaitEvent(stream, reached.get()));
}

void expect(const int* values, int each) {
  const long sum = std::accumulate(values, values + size, 0L);
  std::printf("sum %ld\n", sum);
  if (sum != long{each} * size) {
    throw std::runtime_error("the sum is wrong");
  }
}

void expect(const Buffer<int>& values, cudaStream_t stream, int each) {
  expect(values.to_host(stream).data(), each);
}

// Right programs.

/// Each stream has its own part of the same buffers.
void chunks() {
  constexpr int parts = 4;
  const std::array<Stream, parts> streams;
  Buffer<int> values(size);
  int* const host = pinned(1);
  for (int part = 0; part < parts; ++part) {
    const int first = part * size / parts;
    cudaStream_t stream = streams.at(part).get();
    copy(values.data() + first, host + first, stream, bytes / parts);
    add<<<blocks / parts, threads, 0, stream>>>(values.data() + first, values.data() + first, 2);
    copy(host + first, values.data() + first, stream, bytes / parts);
  }
  ok(cudaDeviceSynchronize());
  expect(host, 3);
}

void fork_and_join() {
  const std::array<Stream, 3> streams;
  const auto& [main, left, right] = streams;
  Buffer<int> input(size);
  Buffer<int> first(size);
  Buffer<int> second(size);
  set<<<blocks, threads, 0, main.get()>>>(input.data(), 1);
  for (int round = 0; round < 3; ++round) {
    wait_for(left.get(), main.get());
    wait_for(right.get(), main.get());
    add<<<blocks, threads, 0, left.get()>>>(first.data(), input.data(), 1);
    add<<<blocks, threads, 0, right.get()>>>(second.data(), input.data(), 2);
    wait_for(main.get(), left.get());
    wait_for(main.get(), right.get());
    add<<<blocks, threads, 0, main.get()>>>(input.data(), second.data(), 0);
  }
  expect(input, main.get(), 7);
  expect(first, main.get(), 6);
}

void double_buffering() {
  const Stream copies;
  const Stream work;
  const std::array staging{pinned(0), pinned(0)};
  std::array batches{Buffer<int>(size), Buffer<int>(size)};
  const std::array<Event, 2> uploaded;
  const std::array<Event, 2> used;
  Buffer<int> result(size);
  for (int batch = 0; batch < 6; ++batch) {
    const int side = batch % 2;
    ok(cudaEventSynchronize(uploaded.at(side).get()));
    std::fill_n(staging.at(side), size, batch);
    ok(cudaStreamWaitEvent(copies.get(), used.at(side).get()));
    copy(batches.at(side).data(), staging.at(side), copies.get());
    uploaded.at(side).record(copies.get());
    ok(cudaStreamWaitEvent(work.get(), uploaded.at(side).get()));
    add<<<blocks, threads, 0, work.get()>>>(result.data(), batches.at(side).data(), 1);
    used.at(side).record(work.get());
  }
  expect(result, work.get(), 6);
}

/// Only the legacy stream's implicit waits order these.
void blocking_streams() {
  std::array<cudaStream_t, 2> streams{};
  Buffer<int> values(size);
  int* const host = pinned(0);
  ok(cudaMemset(values.data(), 0, bytes));
  for (cudaStream_t& stream : streams) {
    ok(cudaStreamCreate(&stream));
    add<<<blocks, threads, 0, stream>>>(values.data(), values.data(), 1);
    add<<<blocks, threads>>>(values.data(), values.data(), 10);
  }
  copy(host, values.data(), streams[0]);
  ok(cudaStreamSynchronize(cudaStreamLegacy));
  expect(host, 22);
}

void host_threads() {
  std::array<std::vector<int>, 4> results;
  {
    std::vector<std::jthread> workers;
    workers.reserve(results.size());
    for (int number = 0; number < std::ssize(results); ++number) {
      workers.emplace_back([number, &result = results.at(number)] {
        Buffer<int> values(size);
        int* const host = pinned(number);
        copy(values.data(), host, cudaStreamPerThread);
        for (int round = 0; round < 20; ++round) {
          add<<<blocks, threads, 0, cudaStreamPerThread>>>(values.data(), values.data(), 1);
        }
        result = values.to_host(cudaStreamPerThread);
      });
    }
  }
  expect(results[3].data(), 23);
}

void pool_across_streams() {
  const Stream owner;
  const Stream user;
  Buffer<int> result(size);
  for (int round = 0; round < 5; ++round) {
    int* values = nullptr;
    ok(cudaMallocAsync(&values, bytes, owner.get()));
    set<<<blocks, threads, 0, owner.get()>>>(values, round);
    wait_for(user.get(), owner.get());
    add<<<blocks, threads, 0, user.get()>>>(result.data(), values, 1);
    ok(cudaFreeAsync(values, user.get()));
  }
  expect(result, user.get(), 5);
}

void forked_graph() {
  const Stream main;
  const Stream side;
  Buffer<int> values(std::vector<int>(size), main.get());
  int* const host = pinned(0);
  int* scratch = nullptr;
  ok(cudaStreamBeginCapture(main.get(), cudaStreamCaptureModeGlobal));
  ok(cudaMallocAsync(&scratch, bytes, main.get()));
  wait_for(side.get(), main.get());
  add<<<blocks, threads, 0, side.get()>>>(scratch, values.data(), 1);
  wait_for(main.get(), side.get());
  add<<<blocks, threads, 0, main.get()>>>(values.data(), scratch, 1);
  ok(cudaFreeAsync(scratch, main.get()));
  copy(host, values.data(), main.get());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ok(cudaStreamEndCapture(main.get(), &graph));
  ok(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  for (int replay = 0; replay < 3; ++replay) {
    ok(cudaGraphLaunch(executable, main.get()));
  }
  ok(cudaStreamSynchronize(main.get()));
  expect(host, 6);
}

/// A callback, and no event, says when the other stream may start.
void callbacks() {
  const Stream first;
  const Stream second;
  Buffer<int> values(size);
  std::atomic<bool> is_done = false;
  set<<<blocks, threads, 0, first.get()>>>(values.data(), 4);
  ok(cudaLaunchHostFunc(
      first.get(), [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &is_done));
  while (!is_done) {
    std::this_thread::yield();
  }
  add<<<blocks, threads, 0, second.get()>>>(values.data(), values.data(), 1);
  expect(values, second.get(), 5);
}

/// The host writes one half while two kernels write the other.
void managed_halves() {
  const std::array<Stream, 2> streams;
  int* const values = managed();
  set<<<blocks / 4, threads, 0, streams[0].get()>>>(values, 2);
  set<<<blocks / 4, threads, 0, streams[1].get()>>>(values + (size / 4), 2);
  std::fill_n(values + (size / 2), size / 2, 2);
  ok(cudaDeviceSynchronize());
  expect(values, 2);
}

void atomics() {
  const std::array<Stream, 2> streams;
  Buffer<float> sum(std::vector<float>(1), streams[0].get());
  Buffer<int> length(std::vector<int>(1), streams[0].get());
  Buffer<int> list(size);
  ok(cudaDeviceSynchronize());
  for (const Stream& stream : streams) {
    sum_floats<<<blocks, threads, 0, stream.get()>>>(sum.data());
  }
  append<<<blocks, threads, 0, streams[1].get()>>>(list.data(), length.data());
  ok(cudaDeviceSynchronize());
  std::printf("%.0f %zu\n", sum.to_host(nullptr)[0], list.to_host(nullptr).size());
}

/// The host waits by a query, and then for a flag that a copy sets.
void polling() {
  const Stream first;
  const Stream second;
  Buffer<int> values(size);
  int* const host = pinned(0);
  int* const flag = pinned(0);
  set<<<blocks, threads, 0, first.get()>>>(values.data(), 8);
  copy(host, values.data(), first.get());
  while (cudaStreamQuery(first.get()) == cudaErrorNotReady) {
    std::this_thread::yield();
  }
  expect(host, 8);
  add<<<blocks, threads, 0, second.get()>>>(values.data(), values.data(), 1);
  copy(host, values.data(), second.get());
  copy(flag, values.data(), second.get(), sizeof(int));
  while (std::atomic_ref(*flag) == 0) {
    std::this_thread::yield();
  }
  expect(host, 9);
}

void pitched_halves() {
  constexpr std::size_t rows = 256;
  constexpr std::size_t row_bytes = bytes / rows;
  const std::array<Stream, 2> streams;
  char* image = nullptr;
  std::size_t pitch = 0;
  ok(cudaMallocPitch(&image, &pitch, row_bytes + 4, rows));
  int* const host = pinned(0);
  for (std::size_t half = 0; half < 2; ++half) {
    char* const first = image + (half * pitch * rows / 2);
    ok(cudaMemset2DAsync(first, pitch, 1, row_bytes, rows / 2, streams.at(half).get()));
    ok(cudaMemcpy2DAsync(host + (half * size / 2), row_bytes, first, pitch, row_bytes, rows / 2,
                         cudaMemcpyDeviceToHost, streams.at(half).get()));
  }
  ok(cudaDeviceSynchronize());
  expect(host, 0x01010101);
}

// Wrong programs, which pass by themselves.

void print_first(const Buffer<int>& values) { std::printf("%d\n", values.to_host(nullptr)[0]); }

void uninitialised_shared() {
  Buffer<int> values(threads);
  read_shared<<<1, threads>>>(values.data());
  print_first(values);
}

void read_past_the_end() {
  const Buffer<int> input(std::vector<int>(threads, 1), nullptr);
  Buffer<int> output(threads);
  shift<<<1, threads>>>(output.data(), input.data());
  print_first(output);
}

void managed_tail() {
  int* const values = managed();
  set<<<blocks - 1, threads>>>(values, 1);
  ok(cudaDeviceSynchronize());
  std::printf("sum %ld\n", std::accumulate(values, values + size, 0L));
}

void lost_updates() {
  Buffer<float> sum(std::vector<float>(1), nullptr);
  sum_unsafely<<<16 * blocks, threads>>>(sum.data());
  std::printf("%.0f\n", sum.to_host(nullptr)[0]);
}

// For traces.

void launches(int count, int grid) {
  std::array values{Buffer<int>(std::vector<int>(size, 1), nullptr), Buffer<int>(size)};
  for (int launch = 0; launch < count; ++launch) {
    mix<<<grid, threads>>>(values.at(1 - (launch % 2)).data(), values.at(launch % 2).data());
  }
  print_first(values.at(count % 2));
}

}  // namespace
// NOLINTEND(modernize-avoid-c-arrays)

int main(int count, char** words) try {
  const std::map<std::string, std::function<void()>> programs{
      {"chunks", chunks},
      {"fork_and_join", fork_and_join},
      {"double_buffering", double_buffering},
      {"blocking_streams", blocking_streams},
      {"host_threads", host_threads},
      {"pool_across_streams", pool_across_streams},
      {"forked_graph", forked_graph},
      {"callbacks", callbacks},
      {"managed_halves", managed_halves},
      {"atomics", atomics},
      {"polling", polling},
      {"pitched_halves", pitched_halves},
      {"uninitialised_shared", uninitialised_shared},
      {"read_past_the_end", read_past_the_end},
      {"managed_tail", managed_tail},
      {"lost_updates", lost_updates},
      {"thousand_launches", [] { launches(1000, blocks); }},
      {"million_launches", [] { launches(1'000'000, 1); }}};
  programs.at(count == 2 ? words[1] : "")();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
