// A program to sweep. It runs the parts that its arguments name, each of which deals with a failed
// call in its own way. Tests find a call's line by the comment at its end.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <cuda.h>

namespace {

constexpr unsigned length = 1000;
constexpr std::size_t bytes = length * sizeof(float);

CUcontext context = nullptr;
CUmodule kernels = nullptr;
CUdeviceptr buffer = 0;

void check(CUresult result) {
  if (result != CUDA_SUCCESS) {
    std::fprintf(stderr, "CUDA error %d\n", result);
    std::_Exit(7);
  }
}

CUfunction kernel_named(const char* symbol) {
  CUfunction kernel = nullptr;
  check(cuModuleGetFunction(&kernel, kernels, symbol));
  return kernel;
}

/// True in the first run in this folder that asks.
bool is_first_run() {
  const bool is_first = !std::filesystem::exists("has_run");
  std::ofstream("has_run").flush();
  return is_first;
}

void recovered() {
  if (cuMemAlloc(&buffer, 2 * bytes) != CUDA_SUCCESS) {  // @recovered
    check(cuMemAlloc(&buffer, bytes));
  }
  std::puts("recovered");
}

void reported() {
  check(cuMemAlloc(&buffer, bytes));  // @reported
  std::puts("reported");
}

void ignored() {
  const CUresult result = cuMemAlloc(&buffer, bytes);  // @ignored
  std::puts(result == CUDA_SUCCESS ? "right" : "wrong");
}

void crashed() {
  if (cuMemAlloc(&buffer, bytes) != CUDA_SUCCESS) {  // @crashed
    std::raise(SIGSEGV);
  }
  std::puts("crashed");
}

void hung() {
  if (cuMemAlloc(&buffer, bytes) != CUDA_SUCCESS) {  // @hung
    std::ofstream("hanging").flush();
    pause();
  }
  std::puts("hung");
}

/// As a library that trusts a private call, which only a real fault makes fail.
void private_wait() {
  void* const driver = dlopen("libcufault-driver.so", RTLD_NOW);
  auto* const private_sync =
      reinterpret_cast<decltype(&cuCtxSynchronize)>(dlsym(driver, "cuCtxSynchronize"));
  float value = 0;
  check(cuMemAlloc(&buffer, sizeof value));
  while (cuMemcpyDtoH(&value, buffer, sizeof value) != CUDA_SUCCESS) {  // @private_wait
    check(private_sync());
    usleep(10'000);
  }
  std::puts("private_wait");
}

void not_reached() {
  if (is_first_run()) {
    check(cuMemAlloc(&buffer, bytes));  // @not_reached
  }
  std::puts("not_reached");
}

/// Hangs if the driver is told that the kernel `spin` never ends.
void gpu_hung() {
  if (cuMemAlloc(&buffer, bytes) != CUDA_SUCCESS) {  // @gpu_hung
    cuLaunchKernel(kernel_named("spin"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
    cuCtxSynchronize();
  }
  std::puts("gpu_hung");
}

/// Checks every call but the launch, which only a sticky error makes up for.
void pipeline() {
  std::vector<float> values(length, 1);
  unsigned count = length;
  std::array<void*, 2> given{&buffer, &count};
  CUfunction scale = kernel_named("_Z5scalePfj");
  check(cuMemAlloc(&buffer, bytes));                                           // @pipeline-alloc
  check(cuMemcpyHtoD(buffer, values.data(), bytes));                           // @pipeline-upload
  cuLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, nullptr, given.data(), nullptr);  // @pipeline-launch
  check(cuCtxSynchronize());                                                   // @pipeline-sync
  check(cuMemcpyDtoH(values.data(), buffer, bytes));                           // @pipeline-download
  check(cuMemFree(buffer));
  std::printf("sum %g\n", std::reduce(values.begin(), values.end(), 0.0));
}

void loop() {
  CUfunction idle = kernel_named("idle");
  for (int index = 0; index < 10'000; ++index) {
    check(cuLaunchKernel(idle, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));  // @loop
  }
  std::puts("loop");
}

void descend(int depth) {             // NOLINT(misc-no-recursion)
  check(cuMemAlloc(&buffer, bytes));  // @recursion
  if (depth > 0) {
    descend(depth - 1);
  }
}

void allocate_for_caller() {
  CUdeviceptr own = 0;
  check(cuMemAlloc(&own, bytes));  // @helper
}

void two_callers() {
  allocate_for_caller();  // @first-caller
  allocate_for_caller();  // @second-caller
}

void threads() {
  std::array<std::jthread, 4> workers;
  for (std::jthread& worker : workers) {
    worker = std::jthread([] {
      cuCtxSetCurrent(context);
      allocate_for_caller();
    });
  }
}

void child() {
  const pid_t process = fork();
  if (process == 0) {
    execl("/proc/self/exe", "driver_user", "ignored", nullptr);
    std::abort();
  }
  waitpid(process, nullptr, 0);
}

void hostile() {
  constexpr const char* text = "]]></failure><b>&\"\x1B[2J\x07\xFF";
  if (cuLaunchKernel(kernel_named(text), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr) != 0) {
    std::puts(text);
    std::fputs(text, stderr);
  }
  std::puts("hostile");
}

/// Its last lines are the same either way.
void long_winded() {
  ignored();
  std::puts(std::string(1'000'000, '.').c_str());
}

/// Its result is in a file.
void silent() {
  const CUresult result = cuMemAlloc(&buffer, bytes);         // @silent
  const char* const folder = std::getenv("CUFAULT_RUN_DIR");  // NOLINT(concurrency-mt-unsafe)
  std::ofstream(std::filesystem::path(folder != nullptr ? folder : ".") / "result")
      << (result == CUDA_SUCCESS ? "right\n" : "wrong\n");
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::map<std::string, void (*)()> parts{
      {"recovered", recovered},
      {"reported", reported},
      {"ignored", ignored},
      {"crashed", crashed},
      {"hung", hung},
      {"private_wait", private_wait},
      {"not_reached", not_reached},
      {"gpu_hung", gpu_hung},
      {"pipeline", pipeline},
      {"loop", loop},
      {"recursion", [] { descend(50); }},
      {"two_callers", two_callers},
      {"threads", threads},
      {"child", child},
      {"hostile", hostile},
      {"long_winded", long_winded},
      {"silent", silent},
      {"noisy", [] { std::printf("process %d\n", getpid()); }},
      {"fails", [] { check(CUDA_ERROR_UNKNOWN); }},
      {"fails_later", [] { check(is_first_run() ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN); }},
      {"allocates_later",
       [] { check(is_first_run() ? CUDA_SUCCESS : cuMemAlloc(&buffer, bytes)); }},
      {"large", [] { check(cuMemAlloc(&buffer, std::size_t{512} << 20U)); }},
  };
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (count == 1) {
    return std::puts("no CUDA") < 0 ? 1 : 0;
  }
  check(cuInit(0));                              // @init
  check(cuDevicePrimaryCtxRetain(&context, 0));  // @retain
  check(cuCtxSetCurrent(context));
  check(cuModuleLoadData(&kernels, "an image"));  // @module
  for (const char* const name : std::span(arguments + 1, arguments + count)) {
    if (name[0] != '#') {  // Any text, for tests of quoting.
      parts.at(name)();
    }
  }
}
