#include <variant>

#include "harness/intercept/tools/fence/shim/fault_tracker.hpp"
#include "harness/intercept/tools/fence/shim/redzones.hpp"
#include "intercept/shim/fake_session.hpp"

namespace cufault::shim::test {
namespace {

constexpr std::size_t fake_page_bytes = std::size_t{2} << 20U;

using FenceParts = FakeSession;

TEST_F(FenceParts, MappingsHaveAGuardPageBetweenThemAndNeverShareAnAddress) {
  GuardedPages pages(std::nullopt);
  const auto first = std::get<Mapping>(pages.map(1));
  pages.unmap(first);
  const auto second = std::get<Mapping>(pages.map(fake_page_bytes + 1));
  EXPECT_EQ(second.start, first.start + (2 * fake_page_bytes));
  EXPECT_EQ(second.bytes, 2 * fake_page_bytes);
  EXPECT_TRUE(pages.has_reserved(first.start));
}

TEST_F(FenceParts, WholePagesWasteNoMoreThanTheLimit) {
  GuardedPages pages(fake_page_bytes);
  const auto first = std::get<Mapping>(pages.map(8));
  EXPECT_EQ(std::get<Unfenced>(pages.map(8)), Unfenced::no_room);
  pages.unmap(first);
  EXPECT_TRUE(std::holds_alternative<Mapping>(pages.map(8)));
}

TEST_F(FenceParts, RedzonesShowTheNearestChangedByteOnEitherSide) {
  GuardedPages pages(std::nullopt);
  const auto mapping = std::get<Mapping>(pages.map(100));
  const CUdeviceptr start = mapping.start + 512;
  const Redzones redzones(mapping, start, 100);
  ASSERT_EQ(redzones.fill(nullptr), CUDA_SUCCESS);
  const auto offset_after_write_to = [&](CUdeviceptr address) {
    cuMemcpyHtoD(address, "", 1);
    return redzones.find_write(nullptr).value_or(RedzoneWrite{}).offset;
  };
  EXPECT_EQ(offset_after_write_to(start + 99), 0);
  EXPECT_EQ(offset_after_write_to(start - 512), -512);
  EXPECT_EQ(offset_after_write_to(start + 107), 107);
}

TEST_F(FenceParts, AKernelThatAnEventHasSeenFinishIsNoSuspect) {
  Session session({}, folder.path());
  FaultTracker faults(false, session);
  const auto send = [&](const EventDetails& details) {
    session.streams().intercept({.details = details}, succeed);
  };
  const Kernel early{.name = "early"};
  const Kernel late{.name = "late"};
  send(Launch{});
  faults.note_launch(early, CU_STREAM_LEGACY, CUDA_SUCCESS);
  send(EventRecord{});
  send(Launch{});
  faults.note_launch(late, CU_STREAM_LEGACY, CUDA_SUCCESS);
  send(Sync{.scope = Sync::Scope::event});
  faults.note_result(CUDA_ERROR_ILLEGAL_ADDRESS, "cuFirst");
  faults.note_result(CUDA_ERROR_ILLEGAL_ADDRESS, "cuSecond");
  const auto logged = read_log().all<KernelFault>();
  ASSERT_EQ(logged.size(), 1U);
  EXPECT_EQ(logged[0].function, "cuFirst");
  EXPECT_THAT(logged[0].kernels, testing::ElementsAre("late"));
}

}  // namespace
}  // namespace cufault::shim::test
