#include <algorithm>
#include <filesystem>

#include <cufault/base/scramble.hpp>
#include <cufault/trace/shim/site_registry.hpp>

namespace cufault::shim::tracing {
namespace {

std::string library_of(const std::vector<Frame>& stack) {
  const auto caller = std::ranges::find_if(stack, [](const Frame& frame) {
    return !frame.module.empty() && frame.module.find("/libcudart") == std::string::npos;
  });
  return caller != stack.end() ? std::filesystem::path(caller->module).filename() : "";
}

TraceSite describe_site(OperationKind kind, const char* function, const Kernel& kernel,
                        std::vector<Frame> stack) {
  TraceSite described{.kind = kind, .library = library_of(stack)};
  const auto is_native = [](const Frame& frame) { return !frame.module.empty(); };
  // An allocation's native frames tell a library's workspace from its output.
  const std::uint64_t with_native_frames = site_id(CallKind::alloc, stack);
  if (!std::ranges::all_of(stack, is_native)) {
    std::erase_if(stack, is_native);  // They change with the interpreter and the framework.
  }
  StableHash name;
  name.add(kernel.symbol);
  name.add(name_of(kind));
  const std::uint64_t place =
      kind == OperationKind::alloc ? with_native_frames : site_id(CallKind::launch, stack);
  described.site = {.id = scramble(name.value(), place),
                    .function = function,
                    .kernel = kernel.name,
                    .stack = std::move(stack)};
  return described;
}

}  // namespace

Site& SiteRegistry::site_at(StackId stack, OperationKind kind, const char* function,
                            CUfunction kernel) {
  const Kernel& named = session_->kernels().of(kernel);
  const std::uint64_t call = scramble(scramble(reinterpret_cast<std::uintptr_t>(&named), stack),
                                      static_cast<std::uint64_t>(kind));
  std::unique_lock lock(mutex_);
  if (const auto known = by_call_.find(call); known != by_call_.end()) {
    return *known->second;
  }
  lock.unlock();
  TraceSite described =
      describe_site(kind, function, named, frames_of(session_->stacks().at(stack)));
  const Origin origin = origins_.of(stack);
  described.is_library = origin.is_library;
  lock.lock();
  Site& site = by_id_[described.site.id];
  if (site.number == 0) {
    site.number = described.number = static_cast<std::uint32_t>(++shared(counters_->last_site));
    site.id = described.site.id;
    site.kind = kind;
    site.origin = origin;
    site.is_collective = named.name.starts_with("nccl");
    session_->log().add(described);
  }
  by_call_[call] = &site;
  return site;
}

std::uint32_t SiteRegistry::thread_number() {
  thread_local const auto number = static_cast<std::uint32_t>(++shared(counters_->last_thread));
  return number;
}

void SiteRegistry::count_stream(const StreamId& stream) {
  const std::scoped_lock lock(mutex_);
  if (streams_.insert(stream).second) {
    ++shared(counters_->streams);
  }
}

}  // namespace cufault::shim::tracing
