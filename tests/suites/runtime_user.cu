// A program for tests/gpu to run under the shim. Its argument names a scenario, which prints
// "step=outcome" for each thing that it does.

#include <atomic>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int size = 1000;
constexpr std::size_t bytes = size * sizeof(float);

__global__ void double_each(float* values) { values[threadIdx.x] *= 2; }

template <class Value>
__global__ void add_to_each(Value* values, Value amount) {
  values[threadIdx.x] += amount;
}

__global__ void write_at(float* values, int index) { values[index] = 1; }

__global__ void write_late(float* values) {
  constexpr long long cycles = 200'000'000;  // A fifth of a second at 1 GHz.
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  values[0] = 1;
}

void show(const char* step, cudaError_t error) {
  std::cout << step << '=' << cudaGetErrorName(error) << '\n';
  cudaGetLastError();
}

float* ones() {
  const std::vector<float> host(size, 1);
  float* values = nullptr;
  show("alloc", cudaMalloc(&values, bytes));
  show("upload", cudaMemcpy(values, host.data(), bytes, cudaMemcpyHostToDevice));
  return values;
}

void finish(float* values) {
  show("sync", cudaDeviceSynchronize());
  std::vector<float> host(size);
  show("download", cudaMemcpy(host.data(), values, bytes, cudaMemcpyDeviceToHost));
  std::cout << "sum=" << std::accumulate(host.begin(), host.end(), 0.0) << '\n';
  show("fill", cudaMemset(values, 0, bytes));
  show("free", cudaFree(values));
  float* more = nullptr;
  show("next_alloc", cudaMalloc(&more, bytes));
  cudaFree(more);
}

void steps() {
  float* const values = ones();
  if (values == nullptr) {
    return;
  }
  double_each<<<1, size>>>(values);  // The line of double_each.
  show("double", cudaGetLastError());
  add_to_each<<<1, size>>>(values, 1.0F);  // The line of add_to_each.
  show("add", cudaGetLastError());
  finish(values);
}

void threads() {
  float* const values = ones();
  std::atomic<int> refused{0};
  std::vector<std::thread> workers;
  workers.reserve(4);
  for (int index = 0; index < 4; ++index) {
    workers.emplace_back([&, index] {
      for (int count = 0; count < 250; ++count) {
        add_to_each<<<1, 1>>>(values + index, 1.0F);
        refused += cudaGetLastError() != cudaSuccess ? 1 : 0;
      }
    });
  }
  for (std::thread& worker : workers) {
    worker.join();
  }
  std::cout << "refused=" << refused << '\n';
  finish(values);
}

void graph() {
  float* const values = ones();
  cudaStream_t stream = nullptr;
  cudaGraph_t recorded = nullptr;
  cudaGraphExec_t replayable = nullptr;
  float* scratch = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&scratch, bytes, stream);
  cudaMemcpyAsync(scratch, values, bytes, cudaMemcpyDeviceToDevice, stream);
  double_each<<<1, size, 0, stream>>>(scratch);
  cudaMemcpyAsync(values, scratch, bytes, cudaMemcpyDeviceToDevice, stream);
  cudaFreeAsync(scratch, stream);
  show("capture", cudaStreamEndCapture(stream, &recorded));
  show("instantiate", cudaGraphInstantiate(&replayable, recorded));
  show("first_replay", cudaGraphLaunch(replayable, stream));
  show("second_replay", cudaGraphLaunch(replayable, stream));
  finish(values);
}

void pinned() {
  float* const values = ones();
  float* host = nullptr;
  show("pin", cudaMallocHost(&host, bytes));
  show("queue", cudaMemcpyAsync(host, values, bytes, cudaMemcpyDeviceToHost));
  show("wait", cudaStreamSynchronize(nullptr));
  std::cout << "pinned_sum=" << std::accumulate(host, host + size, 0.0) << '\n';
  cudaFreeHost(host);
  finish(values);
}

void million_launches() {
  float* const values = ones();
  for (int count = 0; count < 1'000'000; ++count) {
    add_to_each<<<1, 1>>>(values, 1.0F);
    if (cudaGetLastError() != cudaSuccess) {
      std::_Exit(EXIT_FAILURE);
    }
  }
  finish(values);
}

void polling() {
  float* const values = ones();
  double_each<<<1, size>>>(values);
  while (cudaStreamQuery(nullptr) != cudaSuccess) {  // After a fault it spins, on the host alone.
  }
  finish(values);
}

/// The stray write comes between two harmless kernels.
void write(float* healthy, float* target, int index) {
  double_each<<<1, size>>>(healthy);
  write_at<<<1, 1>>>(target, index);
  add_to_each<<<1, size>>>(healthy, 1.0F);
  finish(healthy);
}

void stray_write(int index) {
  float* const values = ones();
  write(values, values, index);
}

void use_after_free(bool is_stream_ordered) {
  float* const values = ones();
  float* gone = nullptr;
  if (is_stream_ordered) {
    cudaMallocAsync(&gone, bytes, nullptr);
    cudaFreeAsync(gone, nullptr);
  } else {
    cudaMalloc(&gone, bytes);
    cudaFree(gone);
  }
  write(values, gone, 0);
}

/// cudaFree waits for the kernel, so this is right.
void free_while_busy() {
  float* const values = ones();
  float* const other = ones();
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  write_late<<<1, 1, 0, stream>>>(other);
  show("busy_free", cudaFree(other));
  finish(values);
}

void copy_one_past() {
  float* const values = ones();
  std::vector<char> host(bytes + 1);
  show("long_upload", cudaMemcpy(values, host.data(), host.size(), cudaMemcpyHostToDevice));
  show("long_download", cudaMemcpy(host.data(), values, host.size(), cudaMemcpyDeviceToHost));
  finish(values);
}

void share() {
  float* const values = ones();
  cudaIpcMemHandle_t handle{};
  show("share", cudaIpcGetMemHandle(&handle, values));
  finish(values);
}

void leak() {
  for (int count = 0; count < 3; ++count) {
    float* lost = nullptr;
    cudaMalloc(&lost, bytes);  // The line of the leak.
  }
  float* managed = nullptr;
  cudaMallocManaged(&managed, bytes);
  cudaFree(managed);
}

void exit_on(cudaError_t error) {
  if (error != cudaSuccess) {
    std::_Exit(EXIT_FAILURE);
  }
}

void unchecked_allocation() {
  float* values = nullptr;
  cudaMalloc(&values, bytes);
  write_at<<<1, 1>>>(values, 0);
  exit_on(cudaDeviceSynchronize());
  std::cout << "written=1\n";
}

/// Only the bytes that reach the host show whether the kernel ran.
void prints_only_a_time() {
  const auto start = std::chrono::steady_clock::now();
  float* values = nullptr;
  float* host = nullptr;
  exit_on(cudaMalloc(&values, bytes));
  exit_on(cudaMallocHost(&host, bytes));
  exit_on(cudaMemset(values, 0, bytes));
  write_late<<<1, 1>>>(values);
  exit_on(cudaMemcpyAsync(host, values, bytes, cudaMemcpyDeviceToHost));
  exit_on(cudaDeviceSynchronize());
  std::cout << "took=" << (std::chrono::steady_clock::now() - start).count() << "ns\n";
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> scenarios{
      {"steps", steps},
      {"threads", threads},
      {"graph", graph},
      {"pinned", pinned},
      {"million_launches", million_launches},
      {"polling", polling},
      {"one_past", [] { stray_write(size); }},
      {"one_before", [] { stray_write(-1); }},
      {"use_after_free", [] { use_after_free(false); }},
      {"use_after_free_async", [] { use_after_free(true); }},
      {"free_while_busy", free_while_busy},
      {"copy_one_past", copy_one_past},
      {"share", share},
      {"unchecked_allocation", unchecked_allocation},
      {"prints_only_a_time", prints_only_a_time},
      {"leak", leak}};
  const auto scenario = scenarios.find(argc == 2 ? argv[1] : "");
  if (scenario == scenarios.end()) {
    return EXIT_FAILURE;
  }
  scenario->second();
}
