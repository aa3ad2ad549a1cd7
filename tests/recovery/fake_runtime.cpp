#include "fake_runtime.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

namespace cufault::test {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

cudaError_t unless_faulted() {
  const cudaError_t code = runtime().sticky;
  return code == cudaSuccess ? code : refuse(code);
}

cudaError_t wait() {
  ++runtime().waits;
  if (const cudaError_t fault = runtime().queued_fault.exchange(cudaSuccess);
      fault != cudaSuccess) {
    runtime().sticky = fault;
  }
  return unless_faulted();
}

}  // namespace

void FakeRuntime::reset() {
  queued_fault = sticky = last_error = cudaSuccess;
  device = waits = copies = 0;
  is_capturing = is_busy = copies_hang = false;
}

FakeRuntime& runtime() {
  static FakeRuntime only;
  return only;
}

cudaError_t refuse(cudaError_t code) { return last_error = code; }

}  // namespace cufault::test

using namespace cufault::test;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
const char* cudaGetErrorName(cudaError_t /*code*/) { return "fake"; }
const char* cudaGetErrorString(cudaError_t /*code*/) { return "fake"; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaDeviceSynchronize() { return wait(); }
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return wait(); }
cudaError_t cudaSetDevice(int /*device*/) { return cudaSuccess; }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* /*mode*/) {
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaSuccess; }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = stream_with_id(1000);
  return unless_faulted();
}

cudaError_t cudaGetDevice(int* device) {
  *device = runtime().device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int size, int /*device*/) {
  const int length = std::snprintf(address, static_cast<std::size_t>(size), "0000:3B:00.0");
  return length > 0 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  *id = reinterpret_cast<std::uintptr_t>(stream);
  return unless_faulted();
}

cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) {
  return runtime().is_busy ? cudaErrorNotReady : unless_faulted();
}

cudaError_t cudaStreamIsCapturing(cudaStream_t /*stream*/, cudaStreamCaptureStatus* status) {
  *status = runtime().is_capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return unless_faulted();
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  *memory = runtime().sticky == cudaSuccess ? std::malloc(bytes) : nullptr;
  return unless_faulted();
}

cudaError_t cudaFree(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t /*stream*/) {
  std::memset(memory, value, bytes);
  return unless_faulted();
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t /*stream*/) {
  ++runtime().copies;
  while (runtime().copies_hang) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::memcpy(to, from, bytes);
  return unless_faulted();
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
