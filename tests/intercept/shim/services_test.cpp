#include <array>
#include <cstring>
#include <thread>

#include <cufault/shim/driver.hpp>

#include "fake_session.hpp"

namespace cufault::shim::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(AllocationTable, FindsAnAllocationByAnyOfItsBytesAndNoOther) {
  AllocationTable table;
  table.add({.start = 100, .bytes = 10});
  table.add({.start = 110, .bytes = 5});
  const auto start_at = [&](CUdeviceptr at) { return table.find(at).value_or(Allocation{}).start; };
  EXPECT_THAT(
      (std::array{start_at(99), start_at(100), start_at(109), start_at(110), start_at(115)}),
      ElementsAre(0, 100, 100, 110, 0));
  EXPECT_FALSE(table.remove(101));
  const Allocation removed = table.remove(100).value_or(Allocation{});
  EXPECT_FALSE(removed.is_overrun_by(104, 6));
  EXPECT_TRUE(removed.is_overrun_by(104, 7));
  EXPECT_FALSE(table.find(100));
}

using ShimServices = FakeSession;

TEST_F(ShimServices, AKernelIsNamedAndFilteredOnce) {
  KernelTable kernels;
  int asked = 0;
  const std::size_t filter = kernels.add_filter([&](const Kernel& kernel) {
    ++asked;
    return kernel.name.starts_with("scale");
  });
  CUfunction scale = kernel_named("_Z5scalePfj");
  EXPECT_EQ(kernels.of(scale).name, "scale(float*, unsigned int)");
  kernels.forget_handles();
  EXPECT_TRUE(kernels.of(scale).passes[filter]);
  EXPECT_FALSE(kernels.of(kernel_named("idle")).passes[filter]);
  EXPECT_EQ(kernels.of(nullptr).name, "");
  EXPECT_EQ(asked, 2);
}

TEST_F(ShimServices, ArgumentsAreTheSameHoweverTheyArePassed) {
  KernelTable kernels;
  CUfunction scale = kernel_named("_Z5scalePfj");
  EXPECT_THAT(kernels.parameters_of(scale), ElementsAre(Parameter{0, 8}, Parameter{8, 4}));
  EXPECT_THAT(kernels.parameters_of(kernel_named("idle")), IsEmpty());

  std::array<std::uint32_t, 3> words{1, 2, 3};
  std::vector<std::byte> expected(sizeof words);
  std::memcpy(expected.data(), words.data(), sizeof words);
  std::array<void*, 2> each{words.data(), &words[2]};
  EXPECT_EQ(pack_arguments({.arguments = each.data()}, kernels.parameters_of(scale)), expected);
  std::size_t size = sizeof words;
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_BUFFER_POINTER,
                             words.data(), CU_LAUNCH_PARAM_END};
  EXPECT_EQ(pack_arguments({.extra = extra.data()}, {}), expected);
}

TEST_F(ShimServices, AnEventOrdersOnlyTheWorkBeforeItsRecord) {
  StreamTable streams;
  const auto send = [&](CUstream stream, const EventDetails& details) {
    streams.intercept({.stream = stream, .details = details}, succeed);
    return streams.position_of(stream);
  };
  CUstream producer = new_stream();
  CUstream consumer = new_stream();
  auto* const event = reinterpret_cast<CUevent>(&streams);
  const StreamPosition early = send(producer, Launch{});
  send(producer, EventRecord{event});
  const StreamPosition late = send(producer, Launch{});
  EXPECT_FALSE(streams.precedes(early, consumer));
  send(consumer, StreamWait{event});
  EXPECT_TRUE(streams.precedes(early, consumer));
  EXPECT_FALSE(streams.precedes(late, consumer));

  EXPECT_FALSE(streams.has_finished(early));
  send(consumer, Sync{.scope = Sync::Scope::stream});
  EXPECT_TRUE(streams.has_finished(early));
  send(CU_STREAM_LEGACY, Sync{.scope = Sync::Scope::event, .event = event});
  streams.intercept({.details = Sync{}}, [] { return CUDA_ERROR_NOT_READY; });
  EXPECT_FALSE(streams.has_finished(late));
  send(CU_STREAM_LEGACY, Sync{});
  EXPECT_TRUE(streams.has_finished(late));
}

TEST_F(ShimServices, AWaitCoversNeitherAnotherThreadsDefaultStreamNorLaterWork) {
  StreamTable streams;
  const Event launch{.stream = CU_STREAM_PER_THREAD, .details = Launch{}};
  const Event wait{.stream = CU_STREAM_PER_THREAD, .details = Sync{.scope = Sync::Scope::stream}};
  streams.intercept(wait, [&] { return streams.intercept(launch, succeed); });
  std::jthread([&] {
    cuCtxSetCurrent(context);
    streams.intercept(wait, succeed);
  }).join();
  EXPECT_FALSE(streams.has_finished(streams.position_of(CU_STREAM_PER_THREAD)));
}

TEST_F(ShimServices, AContextHasOneSideStreamUntilItEnds) {
  StreamTable streams;
  CUstream first = streams.side_stream();
  EXPECT_EQ(streams.side_stream(), first);
  streams.intercept({.details = ContextEnd{context}}, succeed);
  EXPECT_NE(streams.side_stream(), first);
}

TEST_F(ShimServices, DeviceCodeRunsAKernelOnTheGivenStream) {
  CUdeviceptr buffer = 0;
  cuMemAlloc(&buffer, 1);
  std::array<unsigned, 3> values{1, 0, 7};
  std::array<void*, 4> arguments{&buffer, values.data(), &values[1], &values[2]};
  CUstream stream = new_stream();
  const KernelImages images{"a fatbin", "its PTX"};
  ASSERT_EQ(DeviceCode().launch({&images, "cufault_corrupt", arguments.data()}, stream),
            CUDA_SUCCESS);
  cuStreamSynchronize(stream);
  char byte = 0;
  cuMemcpyDtoH(&byte, buffer, 1);
  EXPECT_EQ(byte, 7);
}

TEST_F(ShimServices, WritersShareCountersAndCountWhatTheyCannotLog) {
  const ShimLogWriter one(folder.path());
  const ShimLogWriter other(folder.path());
  one.add_error("no kernel", CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_THAT(read_log().errors, ElementsAre("no kernel: cudaErrorMemoryAllocation"));
  std::filesystem::remove(folder.path() / shim_file::log);
  one.add(ShimError{});
  other.add(ShimError{});
  EXPECT_EQ(one.counters<LogCounters>().lost_entries, 2U);
}

TEST_F(ShimServices, ASiteHasItsEventsKindKernelAndSize) {
  KernelTable kernels;
  SiteTable sites(kernels);
  const std::array<CopyRegion, 2> regions{{{.width = 4, .rows = 3, .slices = 2}, {.width = 1}}};
  const Event copy{.entry = {"cuCopy"}, .details = Copy{regions}};
  const Event launch{.details = Launch{kernel_named("idle")}};
  EXPECT_EQ(sites.describe(copy).kind, CallKind::copy);
  EXPECT_EQ(sites.describe(copy).bytes, 25U);
  EXPECT_EQ(sites.describe(launch).kernel, "idle");
  EXPECT_EQ(sites.id_of(copy), sites.describe(copy).id);
  EXPECT_NE(sites.id_of(copy), sites.id_of(launch));
}

}  // namespace
}  // namespace cufault::shim::test
