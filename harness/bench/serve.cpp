#include <algorithm>
#include <iostream>

#include <cufault/base/exit_code.hpp>
#include <cufault/bench.hpp>
#include <cufault/model/bench_protocol.hpp>
#include <cufault/model/request.hpp>
#include <cufault/suite/detail/serve.hpp>

#include "sampler.hpp"
#include "timer.hpp"

namespace cufault {
namespace {

std::vector<void (*)(BenchmarkList&)>& registrations() {
  static std::vector<void (*)(BenchmarkList&)> all;
  return all;
}

BenchmarkList registered_benchmarks() {
  BenchmarkList list;
  for (const auto add : registrations()) {
    add(list);
  }
  return list;
}

std::vector<BenchmarkInfo> list_benchmarks() {
  const BenchmarkList list = registered_benchmarks();
  std::vector<BenchmarkInfo> infos(list.entries().size());
  std::ranges::transform(list.entries(), infos.begin(), &BenchmarkList::Entry::info);
  return infos;
}

Measurement measure(const Request& request) {
  const BenchmarkList list = registered_benchmarks();
  const auto entry = std::ranges::find(list.entries(), request.name,
                                       [](const auto& each) { return each.info.name; });
  if (entry == list.entries().end()) {
    return {BenchStatus::error, "the suite has no benchmark named " + request.name};
  }
  Bench bench(entry->info, request.variants, request.samples);
  entry->body(bench);
  return bench.measurement().value_or(
      Measurement{BenchStatus::error, "the body never called bench.measure()"});
}

/// Copies 1 GiB, or less on a card where two of those would take over half the free memory.
Measurement measure_copy() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  const std::size_t size = std::min<std::size_t>(1024, free / mebibyte / 4) * mebibyte;
  const Stream stream;
  Buffer<char> from(size);
  Buffer<char> to(size);
  check(cudaMemsetAsync(from.data(), 0x5A, size, stream.get()), "cudaMemsetAsync");
  const auto copy = [&] {
    check(cudaMemcpyAsync(to.data(), from.data(), size, cudaMemcpyDeviceToDevice, stream.get()),
          "cudaMemcpyAsync");
  };
  detail::Timer timer(stream.get());
  timer.fit_delay_to(copy);
  constexpr int samples = 30;
  const auto taken =
      detail::take_samples({{[&] { return timer.seconds(copy, Mode::cold); }}}, samples);
  return {.bytes = 2 * size, .series = {{.variant = "copy", .nanoseconds = taken.front()}}};
}

Measurement try_measure(const Request& request) {
  try {
    return request.kind == RequestKind::copy ? measure_copy() : measure(request);
  } catch (const std::exception& error) {
    return {BenchStatus::error, error.what()};
  }
}

}  // namespace

detail::BenchmarkRegistration::BenchmarkRegistration(void (*add)(BenchmarkList&)) noexcept {
  registrations().push_back(add);
}

int serve_benchmarks(const std::vector<std::string>& arguments) {
  const auto request = parse_request(arguments);
  if (!request) {
    std::cerr << "This is a suite of benchmarks. Run it with: cufault bench --suite PATH\n";
    return exit_code::usage;
  }
  if (request->kind == RequestKind::benchmarks) {
    const detail::Channel channel;
    channel.send(protocol::benchmarks(list_benchmarks()));
  } else if (request->kind == RequestKind::measure || request->kind == RequestKind::copy) {
    const detail::Channel channel;
    channel.send(protocol::measurement(try_measure(*request)));
  } else {
    detail::serve(*request);
  }
  return exit_code::ok;
}

}  // namespace cufault
