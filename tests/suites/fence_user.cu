// Programs for tests/gpu to run under the fence. The argument names a scenario, which prints
// "step=outcome" as runtime_user does. Tests find a line by the comment at its end.

#include <cassert>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int size = 1000;
constexpr int threads = 256;
constexpr int blocks = (size / threads) + 1;

__device__ int flat_index() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }

__device__ __forceinline__ void put(float* values, int index) {
  values[index] = 1;  // @put
}

__global__ void fill(float* values, int first, int last) {
  if (first + flat_index() <= last) {
    put(values, first + flat_index());  // @fill
  }
}

/// In place, so that the address stays in its registers after the load.
__global__ void shift(float* values) {
  if (flat_index() < size) {
    values[flat_index()] = values[flat_index() + 1];  // @shift
  }
}

__global__ void read_misaligned(float* values) {
  values[0] = *reinterpret_cast<float*>(reinterpret_cast<char*>(values) + 6);  // @misaligned
}

__global__ void fail_assert() {
  assert(threadIdx.x != 7);  // @assert
}

__global__ void trap() {
  if (threadIdx.x == 9) {
    __trap();  // @trap
  }
}

__global__ void fetch(float* to, cudaTextureObject_t from) {
  if (flat_index() < size) {
    to[flat_index()] = tex1Dfetch<float>(from, flat_index());
  }
}

void show(const char* step, cudaError_t error) {
  std::cout << step << '=' << cudaGetErrorName(error) << '\n';
}

void wait() {
  show("sync", cudaDeviceSynchronize());
  show("again", cudaDeviceSynchronize());
}

float* allocate(std::size_t count = size) {
  float* values = nullptr;
  cudaMalloc(&values, count * sizeof(float));
  return values;
}

/// The faulty launch is one of many of its kernel, which the GPU runs on into.
void write_past() {
  float* const values = allocate();
  for (int count = 0; count < 100; ++count) {
    fill<<<blocks, threads>>>(values, 0, size - 1);
  }
  fill<<<blocks, threads>>>(values, 0, size);  // @write_past
  for (int count = 0; count < 100; ++count) {
    fill<<<blocks, threads>>>(values, 0, size - 1);
  }
  wait();
}

/// The GPU runs on into more faults after the dump.
void keep_faulting() {
  float* const values = allocate();
  for (int count = 0; count < 200; ++count) {
    shift<<<blocks, threads>>>(values);
  }
  wait();
}

/// The host goes on launching while the driver writes its dump.
void keep_launching() {
  float* const values = allocate();
  fill<<<blocks, threads>>>(values, 0, size);
  for (int count = 0; count < 1'000'000 && cudaGetLastError() == cudaSuccess; ++count) {
    shift<<<1, 1>>>(values);
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  wait();
}

void read_past() {
  float* const values = allocate();    // @source
  shift<<<blocks, threads>>>(values);  // @read_past
  wait();
}

void read_freed() {
  float* const values = allocate();
  cudaFree(values);  // @free
  shift<<<1, 1>>>(values);
  wait();
}

void in_graph(int count) {
  float* const values = allocate(count);
  float* const other = allocate();
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  shift<<<1, 1, 0, stream>>>(other);
  fill<<<blocks, threads, 0, stream>>>(values, 0, count);  // @in_graph
  cudaStreamEndCapture(stream, &graph);
  std::size_t nodes = 0;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  std::cout << "nodes=" << nodes << '\n';
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  wait();
}

void managed(int first, int last) {
  float* values = nullptr;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaMallocManaged(&values, size * sizeof(float));
  show("attach", cudaStreamAttachMemAsync(stream, values));
  fill<<<blocks, threads, 0, stream>>>(values, first, last);
  wait();
  std::cout << "last=" << values[size - 1] << '\n';
  show("free", cudaFree(values));
}

void named_pool(int last) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  cudaMemPoolCreate(&pool, &properties);
  for (int count = 0; count < 3; ++count) {
    float* values = nullptr;
    cudaMallocFromPoolAsync(&values, size * sizeof(float), pool, nullptr);
    fill<<<blocks, threads>>>(values, 0, last);
    show("free", cudaFreeAsync(values, nullptr));
  }
  wait();
}

void own_pool() {
  float* const pool = allocate(std::size_t{1} << 28U);
  fill<<<blocks, threads>>>(pool, 0, size);
  wait();
  cudaFree(pool);
}

void texture() {
  float* const values = allocate();
  float* const copied = allocate();
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {values, cudaCreateChannelDesc<float>(), size * sizeof(float)};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  show("create", cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  fill<<<blocks, threads>>>(values, 0, size - 1);
  fetch<<<blocks, threads>>>(copied, texture);
  std::vector<float> host(size);
  show("copy", cudaMemcpy(host.data(), copied, size * sizeof(float), cudaMemcpyDeviceToHost));
  std::cout << "ends=" << host.front() + host.back() << '\n';
  cudaFree(values);
  cudaFree(copied);
  show("destroy", cudaDestroyTextureObject(texture));
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> scenarios{
      {"write_past", write_past},
      {"keep_faulting", keep_faulting},
      {"keep_launching", keep_launching},
      {"read_past", read_past},
      {"read_freed", read_freed},
      {"misaligned", [] { read_misaligned<<<1, 1>>>(allocate()), wait(); }},
      {"null_read", [] { shift<<<1, 1>>>(nullptr), wait(); }},
      {"null_write", [] { fill<<<1, 1>>>(nullptr, 0, 0), wait(); }},
      {"assert", [] { fail_assert<<<1, 32>>>(), wait(); }},
      {"trap", [] { trap<<<1, 32>>>(), wait(); }},
      {"fault_in_graph", [] { in_graph(size); }},
      {"redzone_in_graph", [] { in_graph(size + 1); }},
      {"never_waits", [] { fill<<<blocks, threads>>>(allocate(), 0, size); }},
      {"managed", [] { managed(0, size - 1); }},
      {"managed_past", [] { managed(0, size); }},
      {"managed_before", [] { managed(-1, size - 1); }},
      {"named_pool", [] { named_pool(size - 1); }},
      {"named_pool_past", [] { named_pool(size); }},
      {"own_pool", own_pool},
      {"texture", texture}};
  const auto scenario = scenarios.find(argc == 2 ? argv[1] : "");
  if (scenario == scenarios.end()) {
    return EXIT_FAILURE;
  }
  scenario->second();
}
