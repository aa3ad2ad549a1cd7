// The steps of driver_steps that only the fence's tests take: frameworks, several buffers and
// streams, graphs, pools and textures.

#include <array>
#include <cstdio>
#include <cstdlib>

#include "driver_steps.hpp"
#include "fake_frameworks.hpp"

namespace cufault::test::steps {
namespace {

CUresult allocate_in(const char* library, State& state, Text bytes) {
  Allocate* const allocate = allocator_of(library);
  state.bytes = std::stoul(bytes);
  return allocate(&state.buffer, state.bytes);  // @tensor
}

CUmemoryPool pool_of(CUdevice device) {
  CUmemoryPool pool = nullptr;
  cuDeviceGetMemPool(&pool, device);
  return pool;
}

CUresult allocate_from_pool(State& state, Text bytes) {
  state.bytes = std::stoul(bytes);
  return cuMemAllocFromPoolAsync(&state.buffer, state.bytes, pool_of(state.device), state.stream);
}

/// Lets the current device reach the pool of that one.
CUresult give_pool_access(State& state, Text owner) {
  const CUmemAccessDesc user{{CU_MEM_LOCATION_TYPE_DEVICE, state.device},
                             CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  return cuMemPoolSetAccess(pool_of(std::stoi(owner)), &user, 1);
}

CUresult map_pages(State& state, Text bytes) {
  CUmemGenericAllocationHandle pages = 0;
  const CUmemAllocationProp kind{};
  state.bytes = std::stoul(bytes);
  cuMemCreate(&pages, state.bytes, &kind, 0);
  cuMemAddressReserve(&state.buffer, state.bytes, 0, 0, 0);
  return cuMemMap(state.buffer, state.bytes, 0, pages, 0);
}

CUresult keep_buffer(State& state, Text name) {
  state.kept_buffers[name] = {state.buffer, state.bytes};
  return CUDA_SUCCESS;
}

CUresult use_buffer(State& state, Text name) {
  std::tie(state.buffer, state.bytes) = state.kept_buffers.at(name);
  return CUDA_SUCCESS;
}

/// Makes a part of the buffer the latest, as "OFFSET,BYTES".
CUresult use_part(State& state, Text part) {
  state.buffer += std::stoul(part);
  state.bytes = std::stoul(part.substr(part.find(',') + 1));
  return CUDA_SUCCESS;
}

CUresult print_overlap(State& state, Text name) {
  const auto [start, bytes] = state.kept_buffers.at(name);
  const bool overlaps = start < state.buffer + state.bytes && state.buffer < start + bytes;
  std::puts(overlaps ? "reused" : "fresh");
  return CUDA_SUCCESS;
}

CUresult use_stream(State& state, Text name) {
  CUstream& stream = state.named_streams[name];
  const CUresult result = stream == nullptr ? cuStreamCreate(&stream, 1) : CUDA_SUCCESS;
  state.stream = stream;
  return result;
}

CUresult wait_for_stream(State& state, Text name) {
  CUevent event = nullptr;
  cuEventCreate(&event, 0);
  cuEventRecord(event, state.named_streams.at(name));
  return cuStreamWaitEvent(state.stream, event, 0);
}

CUresult run_on_all(const State& state, const char* symbol, Text value) {
  return run(state, symbol, state.buffer, static_cast<unsigned>(state.bytes), std::stoi(value));
}

CUdeviceptr at(const State& state, Text offset) {
  return state.buffer + static_cast<CUdeviceptr>(std::stoll(offset));
}

CUresult poke_in_library(State& state, Text offset) {
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, state.module, "_Z4pokePh");
  CUdeviceptr address = at(state, offset);
  void* only = &address;
  return library_launcher()(kernel, state.stream, &only);  // @library
}

CUresult peek_in_library(State& state, Text /*value*/) {
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, state.module, "_Z4peekPKh");
  void* only = &state.buffer;
  return library_launcher()(kernel, state.stream, &only);
}

CUresult set_to_zero(State& state, Text bytes) {
  return cuMemsetD8Async(state.buffer, 0, std::stoul(bytes), state.stream);  // @memset
}

CUresult begin_capture(State& state, Text /*value*/) {
  return cuStreamBeginCapture(state.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/// Keeps only the executable, as PyTorch does.
CUresult end_capture(State& state, Text /*value*/) {
  CUgraph graph = nullptr;
  const CUresult result = cuStreamEndCapture(state.stream, &graph);
  std::size_t nodes = 0;
  cuGraphGetNodes(graph, nullptr, &nodes);
  std::printf("nodes %zu\n", nodes);
  cuGraphInstantiateWithFlags(&state.graph, graph, 0);
  cuGraphDestroy(graph);
  return result;
}

CUresult replay(State& state, Text /*value*/) {
  return cuGraphLaunch(state.graph, state.stream);  // @replay
}

CUresult create_texture(State& state, Text /*value*/) {
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_LINEAR;
  resource.res.linear.devPtr = state.buffer;
  resource.res.linear.sizeInBytes = state.bytes;
  const CUDA_TEXTURE_DESC sampling{};
  return cuTexObjectCreate(&state.texture, &resource, &sampling, nullptr);
}

CUresult expect_in_texture(State& state, Text value) {
  return run(state, "hidden_expect", state.texture, static_cast<unsigned>(state.bytes),
             std::stoi(value));
}

CUresult print_attribute(const State& state, const char* name, CUpointer_attribute attribute) {
  int value = 0;
  void* slot = &value;
  const CUresult result = cuPointerGetAttributes(1, &attribute, &slot, state.buffer);
  std::printf("%s is %d\n", name, value);
  return result;
}

CUresult set_sync_memops(State& state, Text /*value*/) {
  const unsigned yes = 1;
  const CUresult result =
      cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, state.buffer);
  unsigned flags = 0;
  cuCtxGetFlags(&flags);
  std::printf("context flags %#x\n", flags);
  return result;
}

CUresult print_used_memory(State& /*state*/, Text /*value*/) {
  std::size_t free = 0;
  std::size_t total = 0;
  const CUresult result = cuMemGetInfo(&free, &total);
  std::printf("used MiB %zu\n", (total - free) >> 20U);
  return result;
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread of ours runs then.
CUresult print_variable(State& /*state*/, Text name) {
  const char* const value = std::getenv(name.c_str());
  std::printf("%s=%s\n", name.c_str(), value != nullptr ? value : "");
  return CUDA_SUCCESS;
}

CUresult unset_variable(State& /*state*/, Text name) {
  return unsetenv(name.c_str()) == 0 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

Step fence_step_named(Text name) {
  const std::map<std::string, Step> steps{
      {"tensor",
       [](State& state, Text bytes) { return allocate_in("libc10_cuda.so", state, bytes); }},
      {"jax",
       [](State& state, Text bytes) { return allocate_in("xla_cuda_plugin.so", state, bytes); }},
      {"cublas",
       [](State& state, Text bytes) { return allocate_in("libcublas.so", state, bytes); }},
      {"pooled", allocate_from_pool},
      {"pool-access", give_pool_access},
      {"pages", map_pages},
      {"unmap", [](State& state, Text) { return cuMemUnmap(state.buffer, state.bytes); }},
      {"library-poke", poke_in_library},
      {"attach",
       [](State& state, Text bytes) {
         return cuStreamAttachMemAsync(state.stream, state.buffer, std::stoul(bytes),
                                       CU_MEM_ATTACH_SINGLE);
       }},
      {"keep", keep_buffer},
      {"use", use_buffer},
      {"part", use_part},
      {"overlap", print_overlap},
      {"on", use_stream},
      {"after", wait_for_stream},
      {"query", [](State& state, Text) { return cuStreamQuery(state.stream); }},
      {"fill", [](State& state, Text value) { return run_on_all(state, "fill", value); }},
      {"expect", [](State& state, Text value) { return run_on_all(state, "expect", value); }},
      {"hidden-fill",
       [](State& state, Text value) { return run_on_all(state, "hidden_fill", value); }},
      {"hidden-expect",
       [](State& state, Text value) { return run_on_all(state, "hidden_expect", value); }},
      {"hidden-poke",
       [](State& state, Text offset) { return run(state, "hidden__Z4pokePh", at(state, offset)); }},
      {"gather", [](State& state, Text offset) { return run(state, "gather", at(state, offset)); }},
      {"pair", [](State& state,
                  Text offset) { return run(state, "pair", state.buffer, at(state, offset)); }},
      {"in-struct",
       [](State& state, Text) { return run(state, "in_struct", std::array{state.buffer, 0ULL}); }},
      {"library-peek", peek_in_library},
      {"memset", set_to_zero},
      {"capture", begin_capture},
      {"end-capture", end_capture},
      {"replay", replay},
      {"destroy-graph", [](State& state, Text) { return cuGraphExecDestroy(state.graph); }},
      {"texture", create_texture},
      {"fetch", expect_in_texture},
      {"destroy-texture", [](State& state, Text) { return cuTexObjectDestroy(state.texture); }},
      {"device",
       [](State& state, Text) {
         return print_attribute(state, "device", CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
       }},
      {"rdma",
       [](State& state, Text) {
         return print_attribute(state, "rdma", CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE);
       }},
      {"sync-memops", set_sync_memops},
      {"memory", print_used_memory},
      {"variable", print_variable},
      {"unset", unset_variable},
  };
  return steps.contains(name) ? steps.at(name) : shake_step_named(name);
}

}  // namespace cufault::test::steps
