#pragma once

#include <cmath>
#include <list>
#include <optional>
#include <random>
#include <string>
#include <tuple>

#include <gmock/gmock.h>

#include <cufault/gtest.hpp>
#include <cufault/ops.hpp>

namespace cufault::ops::test {

inline constexpr double nan = NAN;
inline constexpr double inf = INFINITY;
inline constexpr double two_to_the_32 = 4'294'967'296;

/// Within `tolerance` * (1 + |expected|). NaN and the infinities agree only with themselves.
inline testing::AssertionResult agrees(const HostTensor& actual, const HostTensor& expected,
                                       double tolerance = 0) {
  if (actual.shape != expected.shape) {
    return testing::AssertionFailure()
           << to_string(actual.shape) << " is not " << to_string(expected.shape);
  }
  for (std::size_t at = 0; at < actual.values.size(); ++at) {
    const double value = actual.values[at];
    const double wanted = expected.values[at];
    const bool close = std::isfinite(wanted)
                           ? std::abs(value - wanted) <= tolerance * (1 + std::abs(wanted))
                           : value == wanted || (std::isnan(value) && std::isnan(wanted));
    if (!close) {
      return testing::AssertionFailure() << "value " << at << " of " << to_string(actual.shape)
                                         << " is " << value << ", not " << wanted;
    }
  }
  return testing::AssertionSuccess();
}

/// The most that rounding to the type can change a value by, relative to it.
inline double rounding_of(Type type) {
  const int short_digits = type == Type::fp16 ? 11 : 8;
  return std::ldexp(1.0, type == Type::fp32 ? -24 : -short_digits);
}

/// A stream, a context and a log, which fails the test if it is left holding a failure.
class OpsTest : public GpuTest {  // NOLINT(bugprone-random-generator-seed): meant to repeat.
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped() && !HasFailure()) {
      gpu_ = std::make_unique<Gpu>();
    }
  }

  void TearDown() override {
    if (gpu_) {
      EXPECT_EQ(report(), "");
    }
  }

  [[nodiscard]] cudaStream_t stream() const { return gpu_->stream.get(); }
  [[nodiscard]] Context& context() const { return gpu_->context; }
  [[nodiscard]] Checks soft() const { return Checks::soft(gpu_->log); }
  [[nodiscard]] std::vector<Checks> all_checks() const {
    return {Checks::off(), Checks::hard(), soft()};
  }

  /// What the log holds, from the claim on, or nothing.
  [[nodiscard]] std::string report() const {
    check(cudaStreamSynchronize(stream()));
    const auto failure = gpu_->log.take();
    const std::string text = failure ? to_string(*failure) : "`";
    return failure ? text.substr(text.find('`')) : "";
  }

  /// Memory that starts `offset` values after an aligned address, and ends where its allocation
  /// does, so that compute-sanitizer sees any overrun. It holds a value that no test expects.
  Output allocate(Type type, const Shape& shape, int offset = 0) {
    const std::size_t skipped = static_cast<std::size_t>(offset) * size_of(type);
    auto& memory = gpu_->memory.emplace_back(skipped + Input(nullptr, type, shape).bytes());
    check(cudaMemsetAsync(memory.data(), 0x6A, memory.bytes(), stream()));
    return {memory.data() + skipped, type, shape};
  }

  Output place(Type type, const HostTensor& contents, int offset = 0) {
    Output view = allocate(type, contents.shape, offset);
    upload(contents, view, stream());
    return view;
  }

  [[nodiscard]] HostTensor read(const Input& view) const { return download(view, stream()); }

  /// For an integer type, `high` is left out.
  HostTensor random(Type type, const Shape& shape, double low, double high) {
    std::vector<double> values(static_cast<std::size_t>(count_of(shape)));
    for (double& value : values) {
      value = std::uniform_real_distribution(low, high)(engine_);
      value = is_integer(type) ? std::floor(value) : value;
    }
    return round_to(type, {shape, std::move(values)});
  }

 private:
  struct Gpu {
    Stream stream;
    Context context{stream.get()};
    CheckLog log;
    std::list<Buffer<std::byte>> memory;
  };

  std::unique_ptr<Gpu> gpu_;
  std::mt19937_64 engine_;
};

/// Runs a test for each real type, each integer type, and aligned and unaligned pointers.
class EveryLayout : public OpsTest,
                    public testing::WithParamInterface<std::tuple<Type, Type, int>> {
 protected:
  static Type real() { return std::get<0>(GetParam()); }
  static Type integer() { return std::get<1>(GetParam()); }
  static int offset() { return std::get<2>(GetParam()); }

  Output reals(const HostTensor& contents) { return place(real(), contents, offset()); }
  Output integers(const HostTensor& contents) { return place(integer(), contents, offset()); }
};

inline auto layouts(const std::vector<Type>& integers = {Type::int32, Type::int64}) {
  return testing::Combine(testing::Values(Type::fp32, Type::fp16, Type::bf16),
                          testing::ValuesIn(integers), testing::Values(0, 1));
}

inline std::string layout_name(const testing::TestParamInfo<EveryLayout::ParamType>& info) {
  const auto& [real, integer, offset] = info.param;
  return std::string(name_of(real)) + '_' + std::string(name_of(integer)) +
         (offset == 0 ? "" : "_unaligned");
}

}  // namespace cufault::ops::test
