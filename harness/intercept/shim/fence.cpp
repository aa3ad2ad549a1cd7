#include "fence.hpp"

#include <unistd.h>

#include <algorithm>

#include "driver.hpp"

namespace cufault::shim {
namespace {

std::uint64_t id_of(const Stack& origin) { return site_id(CallKind::alloc, frames_of(origin)); }

}  // namespace

Fence::Fence(const FenceSettings& settings, const Journal& journal)
    : settings_(settings),
      journal_(&journal),
      witness_(settings.blocking, journal),
      pages_(settings.max_extra_bytes) {}

CUresult Fence::allocate(const Entry& entry, CUdeviceptr* pointer, std::size_t bytes,
                         const Allocate& from_driver) {
  if (pointer == nullptr || bytes == 0) {
    return from_driver(pointer, bytes);
  }
  const Stack origin = current_stack(Depth::near);
  const std::variant<Mapping, Unfenced> mapped = map(bytes, origin);
  const auto without_fence = [&](Unfenced reason) {
    const CUresult result = from_driver(pointer, bytes);
    if (result == CUDA_SUCCESS) {
      count_unfenced(reason);
    }
    return result;
  };
  const Mapping* const mapping = std::get_if<Mapping>(&mapped);
  if (mapping == nullptr) {
    return without_fence(std::get<Unfenced>(mapped));
  }

  CUdeviceptr token = 0;
  if (const CUresult refused = from_driver(&token, 1); refused != CUDA_SUCCESS) {
    give_back(*mapping);
    // The pages may have taken the last of the memory.
    return refused == CUDA_ERROR_OUT_OF_MEMORY ? without_fence(Unfenced::no_room) : refused;
  }
  Stack stack = settings_.blocking ? current_stack(Depth::whole) : origin;
  const Aside aside;
  const std::scoped_lock lock(mutex_);
  const std::size_t padded = round_up(bytes, static_cast<std::size_t>(settings_.alignment));
  *pointer = mapping->start + (settings_.side == FenceSide::end ? mapping->bytes - padded : 0);
  Allocation allocation{.bytes = bytes,
                        .mapping = *mapping,
                        .slack = Slack(*mapping, *pointer, bytes),
                        .token = token,
                        .context = current_context(),
                        .function = entry.name,
                        .origin = origin,
                        .stack = std::move(stack)};
  // A fault that comes just now is left for the program's next call.
  allocation.is_watched = allocation.slack.fill(own_stream()) == CUDA_SUCCESS;
  allocations_.emplace(*pointer, std::move(allocation));
  ++shared(journal_->counters().fenced);
  if (owner_.exchange(getpid()) == 0) {
    journal_->add(log_entry::of(Milestone::fence_raised));
  }
  return CUDA_SUCCESS;
}

CUresult Fence::free(CUdeviceptr pointer, std::optional<CUstream> stream, const Free& to_driver) {
  std::unique_lock lock(mutex_);
  auto entry = allocations_.extract(pointer);
  const bool is_ours = pages_.has_reserved(pointer);
  lock.unlock();
  if (!entry) {
    return is_ours ? CUDA_ERROR_INVALID_VALUE : to_driver(pointer);
  }
  Allocation& allocation = entry.mapped();
  CUresult result = CUDA_SUCCESS;
  if (stream && !is_capturing(*stream)) {
    const Aside aside;
    result = driver().wait_for_stream(*stream);
  }
  result = result == CUDA_SUCCESS ? to_driver(allocation.token) : result;
  lock.lock();
  if (result != CUDA_SUCCESS) {
    allocations_.insert(std::move(entry));
    return result;
  }
  witness_.waited_for(stream ? Wait::stream : Wait::context, stream.value_or(nullptr));
  const Aside aside(allocation.context);
  check(allocation);
  pages_.unmap(allocation.mapping);
  return CUDA_SUCCESS;
}

void Fence::count_unfenced(Unfenced reason) const {
  ++shared(journal_->counters().unfenced.at(static_cast<std::size_t>(reason)));
}

std::optional<Fence::Extent> Fence::find(CUdeviceptr address) {
  const std::scoped_lock lock(mutex_);
  const auto* const holder = holder_of(address);
  if (holder == nullptr) {
    return std::nullopt;
  }
  return Extent{holder->first, holder->second.bytes, holder->second.context};
}

bool Fence::overruns(CUdeviceptr address, std::size_t bytes) {
  const std::optional<Extent> extent = find(address);
  return extent && bytes > extent->start + extent->bytes - address;
}

void Fence::note_failure_to_share(CUdeviceptr address) {
  const std::scoped_lock lock(mutex_);
  if (const auto* const holder = holder_of(address)) {
    journal_->add(log_entry::shared_site(id_of(holder->second.origin)));
  }
}

void Fence::share(CUcontext owner) {
  CUdevice from = 0;
  CUdevice to = 0;
  driver().current_device(&from);
  const Aside aside(owner);
  driver().current_device(&to);
  const std::scoped_lock lock(mutex_);
  pages_.share(to, from);
}

void Fence::after(const Call& call, const Kernel* kernel, CUresult result) {
  const bool has_started_kernel = kernel != nullptr && !is_capturing(call.queue());
  if (has_started_kernel) {
    witness_.launched(*kernel, call.queue(), result);
  }
  if (result != CUDA_SUCCESS) {
    witness_.saw(result, call.entry.name);
    return;
  }
  // Of the blocking copies, only one to the host is sure to have waited.
  if (call.kind != CallKind::copy || call.to == Destination::host) {
    witness_.waited_for(call.waits_for, call.queue());
  }
  if (has_started_kernel && settings_.blocking) {
    const std::scoped_lock lock(mutex_);
    for (auto& [start, allocation] : allocations_) {
      const Aside aside(allocation.context);
      check(allocation, kernel->name);
    }
  }
}

void Fence::check_before_end(CUcontext context) {
  if (owner_ != getpid()) {
    return;
  }
  std::unique_lock lock(mutex_);
  const auto streams = streams_;
  lock.unlock();
  for (const auto& [each, stream] : streams) {
    if (context != nullptr && each != context) {
      continue;
    }
    const Aside aside(each);
    witness_.saw(driver().wait_for_context(), "");
    const std::scoped_lock checking(mutex_);
    for (auto& [start, allocation] : allocations_) {
      if (allocation.context == each) {
        check(allocation);
      }
    }
  }
}

void Fence::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  streams_.erase(ended);
  std::erase_if(allocations_, [&](const auto& entry) {
    const Allocation& allocation = entry.second;
    if (allocation.context == ended) {
      add_leak(allocation);
      pages_.unmap(allocation.mapping);
    }
    return allocation.context == ended;
  });
  pages_.release_spares();
}

void Fence::finish() {
  if (owner_ != getpid()) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [start, allocation] : allocations_) {
    add_leak(allocation);
  }
  if (!witness_.has_seen_fault()) {  // After which nothing can be freed.
    for (auto& [stack, leak] : leaks_) {
      leak.site.stack = frames_of(stack);
      journal_->add(log_entry::of(leak));
    }
  }
  journal_->add(log_entry::of(Milestone::fence_checked));
}

std::variant<Mapping, Unfenced> Fence::map(std::size_t bytes, const Stack& origin) {
  const std::vector<std::uint64_t>& excepted = settings_.excepted_sites;
  if (!excepted.empty() && std::ranges::count(excepted, id_of(origin)) > 0) {
    return Unfenced::excepted;
  }
  if (is_under_mps()) {
    return Unfenced::mps;
  }
  const Aside aside;
  const std::scoped_lock lock(mutex_);
  return pages_.map(bytes);
}

const std::pair<const CUdeviceptr, Fence::Allocation>* Fence::holder_of(CUdeviceptr address) const {
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) {
    return nullptr;
  }
  const auto& holder = *std::prev(next);
  return address - holder.first < holder.second.bytes ? &holder : nullptr;
}

void Fence::give_back(const Mapping& mapping) {
  const Aside aside;
  const std::scoped_lock lock(mutex_);
  pages_.unmap(mapping);
  pages_.release_spares();
}

void Fence::check(Allocation& allocation, const std::string& kernel) {
  if (!allocation.is_watched || slack_writes_ == ShimLog::max_entries) {
    return;
  }
  if (std::optional<SlackWrite> write = allocation.slack.find_write(own_stream())) {
    write->kernel = kernel;
    write->site = {.function = allocation.function,
                   .bytes = allocation.bytes,
                   .stack = frames_of(allocation.stack)};
    journal_->add(log_entry::of(*write));
    allocation.is_watched = false;
    ++slack_writes_;
  }
}

// On one of the program's streams, the fence's copies would wait for its work or join its capture.
CUstream Fence::own_stream() {
  CUstream& stream = streams_[current_context()];
  if (stream == nullptr) {
    driver().create_stream(&stream, CU_STREAM_NON_BLOCKING);
  }
  return stream;
}

void Fence::add_leak(const Allocation& allocation) {
  Leak& leak = leaks_[allocation.stack];
  ++leak.count;
  leak.bytes += allocation.bytes;
  leak.site.function = allocation.function;
}

}  // namespace cufault::shim
