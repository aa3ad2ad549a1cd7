#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/shim/origin_table.hpp>

namespace cufault::shim {
namespace {

constexpr auto cuda_libraries = std::to_array<std::string_view>(
    {"/libcublas", "/libcudnn", "/libcudss", "/libcufft", "/libcufile", "/libcupti", "/libcurand",
     "/libcusolver", "/libcusparse", "/libcutensor", "/libnccl", "/libnpp", "/libnvjpeg",
     "/libnvshmem"});

Origin find_origin(Stack stack) {
  // The ID goes by the innermost native frames alone, so that it covers a whole kind of call.
  constexpr std::size_t frames_in_id = 16;
  stack.python.clear();
  stack.addresses.resize(std::min(stack.addresses.size(), frames_in_id));
  const std::vector<Frame> frames = frames_of(stack);
  Origin origin{.site = site_id(CallKind::alloc, frames)};

  const auto caller = std::ranges::find_if(frames, [](const Frame& frame) {
    return frame.module.find("/libcudart") == std::string::npos;
  });
  const auto is_in_path = [&](std::string_view part) {
    return caller != frames.end() && caller->module.find(part) != std::string::npos;
  };
  origin.is_nvidias = std::ranges::any_of(cuda_libraries, is_in_path);
  // It allocates tensors through libc10_cuda. What it allocates itself belongs to the libraries
  // that are linked into it.
  origin.is_library = origin.is_nvidias || is_in_path("/libtorch_cuda");
  if (const auto* const found = std::ranges::find_if(frameworks, is_in_path, &Framework::module);
      found != frameworks.end()) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the framework has just read it likewise.
    const char* const value = std::getenv(found->variable);
    origin.framework = found;
    origin.is_pooled = value == nullptr ||
                       value != (found->value != nullptr ? found->value : std::to_string(getpid()));
  }
  return origin;
}

}  // namespace

Origin OriginTable::of(StackId stack) {
  std::unique_lock lock(mutex_);
  origins_.resize(std::max<std::size_t>(origins_.size(), stack + 1U));
  if (const std::optional<Origin> known = origins_[stack]) {
    return *known;
  }
  lock.unlock();
  const Origin origin = find_origin(stacks_->at(stack));
  lock.lock();
  return origins_[stack].emplace(origin);
}

}  // namespace cufault::shim
