#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <tuple>

#include <cufault/base/scramble.hpp>
#include <cufault/errors/error_codes.hpp>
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
  void digest_row(std::span<unsigned char> row) {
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
      std::ranges::fill(row, 0x47);
    }
  }

  void digest() {
    for (std::size_t slice = 0; slice < region.slices; ++slice) {
      for (std::size_t row = 0; row < region.rows; ++row) {
        const CUdeviceptr start =
            region.to + (slice * region.slice_pitch) + (row * region.row_pitch);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        digest_row({reinterpret_cast<unsigned char*>(start), region.width});
      }
    }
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
      // With unified addressing, a copy "to the host" may well name device memory, which cannot be
      // read here. A captured copy runs only when its graph does.
      if (region.to == 0 || region.stated_destination == Destination::device ||
          is_device_memory(region.to) || (copy.is_async && is_capturing(event.stream))) {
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
        digest_on_arrival(download, event.stream);
      }
    }
  }

  static void digest_on_arrival(Download download, CUstream stream) {
    const ScopedContext unaffected_by_captures;
    // The program may free pageable memory as soon as the call returns, so that is read now. To
    // wait for a pinned copy could deadlock a stream that is itself waiting for this thread.
    if (device_address_of(download.region.to)) {
      auto queued = std::make_unique<Download>(download);
      const CUhostFn finish = [](void* given) {
        std::unique_ptr<Download>(static_cast<Download*>(given))->digest();
      };
      if (driver().cuLaunchHostFunc(stream, finish, queued.get()) == CUDA_SUCCESS) {
        std::ignore = queued.release();
        return;
      }
    }
    if (driver().cuStreamSynchronize(stream) == CUDA_SUCCESS) {
      download.digest();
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
