// A worker of workers.py. Each sample is the time that one launch takes the host.

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <string>

#include <cufault/core/error.hpp>

namespace {

__global__ void nothing() {}

/// Few enough that the queue never fills, which would time the GPU.
double time_a_burst() {
  constexpr int launches = 200;
  const auto start = std::chrono::steady_clock::now();
  for (int count = 0; count < launches; ++count) {
    nothing<<<1, 1>>>();
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  cufault::check(cudaGetLastError());
  cufault::check(cudaDeviceSynchronize());
  return taken.count() / launches;
}

}  // namespace

int main() try {
  std::string line;
  std::cout << "ready 0\n" << std::flush;
  std::getline(std::cin, line);
  time_a_burst();
  std::cout << "mebibytes 0\n" << std::flush;
  while (std::getline(std::cin, line)) {
    std::array<double, 25> bursts{};
    std::ranges::generate(bursts, time_a_burst);
    std::ranges::sort(bursts);
    std::cout << "seconds " << bursts[bursts.size() / 2] << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
