#include "aligned_textures.hpp"

#include <algorithm>
#include <utility>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {

CUresult AlignedTextures::create(const TextureCreate& texture, const Run& next) {
  constexpr std::size_t alignment = FenceSettings::driver_alignment;
  CUDA_RESOURCE_DESC& resource = *texture.resource;
  const bool is_linear = resource.resType == CU_RESOURCE_TYPE_LINEAR;
  if (!is_linear && resource.resType != CU_RESOURCE_TYPE_PITCH2D) {
    return next();
  }
  CUdeviceptr& address = is_linear ? resource.res.linear.devPtr : resource.res.pitch2D.devPtr;
  const std::size_t bytes = is_linear
                                ? resource.res.linear.sizeInBytes
                                : resource.res.pitch2D.pitchInBytes * resource.res.pitch2D.height;
  const auto allocation = state_->session->find_hidden(address);
  if (!allocation || allocation->start % alignment == 0 ||
      (address - allocation->start) % alignment != 0) {
    return next();
  }
  const std::size_t room = allocation->start + allocation->bytes - address;
  AlignedCopy copy{allocation->start, {address, std::min(bytes, room)}};
  const ScopedContext scope;
  if (driver().cuMemAlloc_v2(&copy.aligned, bytes) != CUDA_SUCCESS) {
    return next();
  }
  address = copy.aligned;
  const CUresult result = next();
  if (result != CUDA_SUCCESS) {
    driver().cuMemFree_v2(copy.aligned);
    return result;
  }
  const std::scoped_lock lock(mutex_);
  copies_[{current_context(), *texture.texture}] = copy;
  has_any_ = true;
  return result;
}

CUresult AlignedTextures::destroy(CUtexObject texture, const Run& next) {
  std::unique_lock lock(mutex_);
  const auto entry = copies_.extract({current_context(), texture});
  lock.unlock();
  if (entry) {
    const ScopedContext scope;
    driver().cuMemFree_v2(entry.mapped().aligned);  // It waits for the kernels that read it.
  }
  return next();
}

void AlignedTextures::refresh(const Event& event) {
  if (!has_any_ || !event.is_among(events<Launch, GraphLaunch>)) {
    return;
  }
  CUstream stream = event.stream;
  const bool is_graph = event.as<GraphLaunch>() != nullptr;
  const std::scoped_lock lock(mutex_);
  for (auto& [key, copy] : copies_) {
    if (key.first != current_context() || copy.allocation == 0) {
      continue;
    }
    if (is_graph && !std::exchange(has_logged_graph_, true)) {
      state_->log.add(TextureInGraph{});
    }
    // In one order, or an older copy on another stream could overwrite a newer one.
    if (copy.refreshed_by) {
      StreamMarks::order_before(*copy.refreshed_by, stream);
    }
    driver().cuMemcpyDtoDAsync_v2(copy.aligned, copy.source.start, copy.source.bytes, stream);
    copy.refreshed_by = state_->marks.record(stream, WorkKind::other);
  }
}

void AlignedTextures::forget_source(CUdeviceptr start) {
  if (!has_any_) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  for (auto& [key, copy] : copies_) {
    if (copy.allocation == start) {
      copy.allocation = 0;
      state_->marks.wait_for(copy.refreshed_by ? Marks{copy.refreshed_by} : Marks{});
    }
  }
}

void AlignedTextures::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(copies_, [&](const auto& entry) { return entry.first.first == ended; });
}

}  // namespace cufault::shim
