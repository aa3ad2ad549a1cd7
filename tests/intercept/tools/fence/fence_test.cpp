#include "harness/intercept/tools/fence/shim/guarded_pages.hpp"
#include "harness/intercept/tools/fence/shim/redzones.hpp"
#include "intercept/shim/fake_session.hpp"

namespace cufault::shim::test {
namespace {

constexpr std::size_t fake_page_bytes = std::size_t{2} << 20U;

using FenceParts = FakeSession;

TEST_F(FenceParts, MappingsHaveAGuardPageBetweenThemAndNeverShareAnAddress) {
  GuardedPages pages(std::nullopt);
  const auto first = pages.map(1).value_or(Mapping{});
  pages.unmap(first);
  const auto second = pages.map(fake_page_bytes + 1).value_or(Mapping{});
  EXPECT_EQ(second.start, first.start + (2 * fake_page_bytes));
  EXPECT_EQ(second.bytes, 2 * fake_page_bytes);
  EXPECT_TRUE(pages.has_reserved(first.start));
}

TEST_F(FenceParts, WholePagesWasteNoMoreThanTheLimit) {
  GuardedPages pages(fake_page_bytes);
  const auto first = pages.map(8).value_or(Mapping{});
  EXPECT_FALSE(pages.map(8));
  pages.unmap(first);
  EXPECT_TRUE(pages.map(8));
}

TEST_F(FenceParts, RedzonesShowTheNearestChangedByteOnEitherSide) {
  GuardedPages pages(std::nullopt);
  const auto mapping = pages.map(100).value_or(Mapping{});
  const CUdeviceptr start = mapping.start + 512;
  const Redzones zones = redzones_of({start, 100}, {mapping.start, mapping.bytes});
  ASSERT_EQ(fill_redzones(zones, nullptr), CUDA_SUCCESS);
  const auto offset_after_write_to = [&](CUdeviceptr address) {
    cuMemcpyHtoD(address, "", 1);
    return check_redzones(zones, nullptr).value_or(RedzoneDamage{}).offset;
  };
  EXPECT_EQ(offset_after_write_to(start + 99), 0);
  EXPECT_EQ(offset_after_write_to(start - 512), -512);
  EXPECT_EQ(offset_after_write_to(start + 107), 107);
}

TEST(Redzones, NeverTouchMoreWordsThanTheKernelHasThreads) {
  const auto words = [](CUdeviceptr first, CUdeviceptr end) {
    return ((end + 7) / 8) - (first / 8);
  };
  for (CUdeviceptr start = 8192; start < 8200; ++start) {
    const Redzones zones = redzones_of({start, 4001}, {0, fake_page_bytes});
    EXPECT_EQ(words(start - zones.before, start), CheckRequest::threads);
    EXPECT_EQ(words(zones.end(), zones.end() + zones.after), CheckRequest::threads);
  }
}

}  // namespace
}  // namespace cufault::shim::test
