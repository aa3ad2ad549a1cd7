#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "fence_state.hpp"

namespace cufault::shim {

/// Keeps textures working on memory that the fence has aligned to less than they need.
///
/// Such a texture reads an aligned copy, which is refreshed before each launch. A kernel cannot
/// tell: CUDA promises a texture only the writes of earlier kernels.
class AlignedTextures {
 public:
  explicit AlignedTextures(FenceState& state) : state_(&state) {}

  CUresult create(const TextureCreate& texture, const Run& next);
  CUresult destroy(CUtexObject texture, const Run& next);

  /// Call before a launch. A graph may write the memory and read the texture with no launch
  /// between.
  void refresh(const Event& event);

  /// Call before the allocation is freed.
  void forget_source(CUdeviceptr start);

  void forget(CUcontext ended);

 private:
  struct AlignedCopy {
    CUdeviceptr allocation = 0;  ///< 0 once it is freed.
    AddressRange source;
    CUdeviceptr aligned = 0;
    MarkPointer refreshed_by{};
  };

  using Key = std::pair<CUcontext, CUtexObject>;

  FenceState* state_;
  std::atomic<bool> has_any_{false};
  std::mutex mutex_;
  std::map<Key, AlignedCopy> copies_;
  bool has_logged_graph_ = false;
};

}  // namespace cufault::shim
