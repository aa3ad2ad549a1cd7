#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include <cufault/base/scramble.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/downloads.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/session.hpp>
#include <cufault/sweep/messages.hpp>

namespace cufault::shim {
namespace {

/// A copy to the host whose bytes may not have arrived yet.
struct Download {
  /// The copy's offset among the bytes of its site, or of all sites.
  struct Part {
    CopiedBytes* total;
    std::uint64_t offset;
  };

  CopyRegion region;
  std::array<Part, 2> parts;
  bool corrupts;

  /// The digest is a sum, so threads and processes may add their parts in any order.
  void digest_row(std::span<std::byte> row) {
    for (auto& [total, offset] : parts) {
      std::uint64_t sum = 0;
      for (std::size_t at = 0; at < row.size(); at += sizeof(std::uint32_t)) {
        std::uint32_t word = 0;
        std::memcpy(&word, &row[at], std::min(sizeof word, row.size() - at));
        sum += scramble(word, offset + at);
      }
      shared(total->digest) += sum;
      offset += row.size();
    }
    if (corrupts) {
      // Large and finite as any type. A NaN would pass a check such as `error > tolerance`.
      std::ranges::fill(row, std::byte{0x47});
    }
  }

  void digest() {
    for_each_row(region, [this](std::span<std::byte> row) { digest_row(row); });
  }
};

class ResultWatch final : public Tool {
 public:
  ResultWatch(const ResultWatchSettings& settings, Session& session)
      : corrupt_at_(settings.corrupt_at),
        session_(&session),
        counters_(&session.log().counters<ResultCounters>()) {}

  [[nodiscard]] EventMask wants() const override { return all_events; }

  CUresult before(const Event& event) override {
    if (!event.is_among(events<Launch, GraphLaunch>)) {
      return CUDA_SUCCESS;
    }
    // A kernel that was given corrupt data might never end.
    const bool is_refused = corrupt_at_ != 0 && shared(counters_->all.count) >= corrupt_at_;
    ++shared(is_refused ? counters_->refused_launches : counters_->launches);
    shared(counters_->graph_launches) += event.is_among(events<GraphLaunch>) ? 1 : 0;
    return is_refused ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
  }

  void after(const Event& event, CUresult result) override {
    if (result == CUDA_SUCCESS) {
      if (const auto* const copy = event.as<Copy>()) {
        watch(event, *copy);
      }
    } else if (is_kernel_fault(result) ||
               (result == CUDA_ERROR_INVALID_VALUE && event.is_among(events<Copy, Memset>))) {
      std::uint64_t none = 0;
      shared(counters_->pointer_error).compare_exchange_strong(none, result);
    }
  }

 private:
  void watch(const Event& event, const Copy& copy) {
    for (const CopyRegion& region : copy.regions) {
      // A captured copy runs only when its graph does.
      if (!is_download(region) || (copy.is_async && is_capturing(event.stream))) {
        continue;
      }
      const std::uint64_t bytes = region.width * region.rows * region.slices;
      const auto part_of = [bytes](CopiedBytes& total) {
        return Download::Part{&total, shared(total.count).fetch_add(bytes)};
      };
      const std::array parts{part_of(counters_->all),
                             part_of(bytes_of(session_->sites().id_of(event)))};
      Download download{region, parts, corrupt_at_ != 0 && parts[0].offset + bytes >= corrupt_at_};
      if (!copy.is_async) {
        download.digest();
      } else {
        on_arrival(region, event.stream, [download]() mutable { download.digest(); });
      }
    }
  }

  CopiedBytes& bytes_of(std::uint64_t site) {
    for (ResultCounters::OfSite& slot : counters_->sites) {
      std::uint64_t owner = 0;
      if (shared(slot.site).compare_exchange_strong(owner, site) || owner == site) {
        return slot.bytes;
      }
    }
    return counters_->sites.back().bytes;
  }

  std::uint64_t corrupt_at_;
  Session* session_;
  ResultCounters* counters_;
};

const ToolRegistration<ResultWatch, ResultWatchSettings> result_watch_registration;

}  // namespace
}  // namespace cufault::shim
