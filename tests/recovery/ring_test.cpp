#include <algorithm>
#include <thread>

#include "support/property.hpp"
#include "watch/operation_ring.hpp"

namespace cufault::recovery::detail {
namespace {

TEST(OperationRing, HoldsTheLatestAndAccountsForAllInFlight) {
  test::expect_property([](const std::vector<bool>& is_wait) {
    const auto size = *rc::gen::inRange<std::size_t>(1, 10);
    OperationRing ring(size, 7, 0);
    std::size_t added = 0;
    std::size_t finished = 0;
    for (const bool waits : is_wait) {
      if (waits) {
        const auto covered = *rc::gen::inRange<std::size_t>(0, added + 1);  // Waits may overlap.
        ring.mark_finished(covered);
        finished = std::max(finished, covered);
      } else {
        ring.add(std::to_string(added++), Time{});
      }
    }
    const auto [operations, overwritten] = ring.contents();
    RC_ASSERT(operations.size() == std::min(size, added));
    std::size_t in_flight = overwritten;
    for (std::size_t place = added - operations.size(); const Operation& operation : operations) {
      RC_ASSERT(operation.name == std::to_string(place));
      RC_ASSERT(operation.in_flight == (place++ >= finished));
      in_flight += operation.in_flight ? 1 : 0;
    }
    RC_ASSERT(in_flight == added - finished);
  });
}

TEST(OperationRing, CopiesANameAndCutsALongOne) {
  OperationRing ring(1, 7, 0);
  ring.add(std::string(1000, 'x'), Time{});
  EXPECT_EQ(ring.contents().operations.at(0).name, std::string(63, 'x'));
}

TEST(OperationRing, TearsNoEntryAndLosesNoCountAmongThreads) {
  OperationRing ring(8, 7, 0);
  std::atomic<std::uint64_t> counted{0};
  std::atomic<int> torn{0};
  const auto use = [&](int line) {
    for (int round = 0; round < 500; ++round) {
      ring.mark_finished(ring.add({std::to_string(line), "file", line}, Time{}) / 2);
      counted += ring.take_uncounted();
      for (const Operation& operation : ring.contents().operations) {
        torn += operation.name == std::to_string(operation.line) ? 0 : 1;
      }
    }
  };
  {
    const std::array threads{std::jthread(use, 1), std::jthread(use, 22), std::jthread(use, 333)};
  }
  EXPECT_EQ(torn, 0);
  EXPECT_EQ(counted, 1500U);
}

}  // namespace
}  // namespace cufault::recovery::detail
