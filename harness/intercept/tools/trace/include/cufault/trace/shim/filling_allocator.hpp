#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include <cufault/shim/allocator.hpp>
#include <cufault/trace/shim/trace_state.hpp>

namespace cufault::shim::tracing {

/// Lists the program's allocations as buffers, and fills them, so that what nothing has written is
/// the same in every run.
///
/// A struct's padding may hold any old address, so a checksum on another stream may read a buffer
/// that the program rightly frees. Such a buffer is quarantined until its operations have finished.
class FillingAllocator final : public Allocator {
 public:
  explicit FillingAllocator(TraceState& state) : state_(&state) {}

  void set_upstream(Allocator& upstream) { upstream_ = &upstream; }

  CUresult allocate(const AllocRequest& request, Block& block) override;
  CUresult free(CUdeviceptr address, std::optional<CUstream> stream) override;

  /// For the memory that goes through no allocator. Call the first after the driver's call, and
  /// the second before.
  void add_other(const Event& event, const Alloc& alloc);
  void remove_pinned(void* address);

  /// Frees the quarantined buffers whose operations have finished.
  void release_quarantine();

  /// Waits for the GPU, and then does the same. Returns whether there were any.
  bool drain_quarantine();

  /// It needs buffers.lock().
  void forget(CUcontext ended);

 private:
  void note_pool(const Origin& origin);
  [[nodiscard]] std::size_t redzone_bytes(MemoryKind kind) const;
  [[nodiscard]] checksum::Request fill_request(const Buffer& buffer, std::uint32_t pattern) const;
  void add_fresh(const BufferPointer& buffer, StackId stack, std::optional<CUstream> stream);
  /// Nothing if the buffer needs no fill. It needs buffers.lock().
  std::optional<std::uint32_t> choose_pattern(Buffer& buffer, StackId stack);
  void fill_now(const Buffer& buffer, std::uint32_t pattern);
  CUresult fill_in_order(const OperationPointer& operation, const checksum::Request& request,
                         CUstream stream);
  CUresult free_in_order(const BufferPointer& buffer, CUstream stream);
  CUresult free_now(const BufferPointer& buffer);
  CUresult release(Buffer& buffer, std::optional<CUstream> stream);

  TraceState* state_;
  Allocator* upstream_ = nullptr;
  std::vector<BufferPointer> quarantine_;
  std::set<const Framework*> pooled_;
  std::unordered_map<std::uint64_t, FillHistory>
      histories_;  ///< By a hash of the stack and the size.
};

}  // namespace cufault::shim::tracing
