#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/replies.hpp>
#include <cufault/model/benchmark.hpp>

// A benchmark suite's replies, as docs/internals/protocol.md defines them.

namespace cufault::protocol {

std::string benchmarks(const std::vector<BenchmarkInfo>& infos);
std::string measurement(const Measurement& measured);

/// These throw ProtocolError.
std::vector<BenchmarkInfo> read_benchmarks(std::string_view reply);
Measurement read_measurement(std::string_view reply);

}  // namespace cufault::protocol
