#include "host_watch.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <utility>

#include <cufault/shim/stack.hpp>

namespace cufault::shim::shaking {
namespace {

constinit std::atomic<HostWatch*> the_watch{nullptr};

constexpr std::size_t max_touches = 64;

CUdeviceptr page_bytes() { return static_cast<CUdeviceptr>(getpagesize()); }
CUdeviceptr page_of(CUdeviceptr address) { return address - (address % page_bytes()); }
CUdeviceptr page_after(CUdeviceptr end) { return page_of(end + page_bytes() - 1); }

bool only_reads(const tracing::Operation& operation) {
  return operation.site->kind == OperationKind::upload;
}

bool is_copy(const tracing::Operation& operation) {
  return only_reads(operation) || operation.site->kind == OperationKind::download;
}

}  // namespace

bool is_watchable(const Event& event, const tracing::Operation& operation) {
  const auto* const copy = event.as<Copy>();
  const auto* const memset = event.as<Memset>();
  return (copy == nullptr || copy->is_async) && (memset == nullptr || memset->is_async) &&
         event.as<OtherCall>() == nullptr &&
         std::ranges::any_of(operation.targets,
                             [](const auto& target) { return target.buffer->is_on_host(); });
}

std::string HostWatch::Range::bytes() const {
  return {reinterpret_cast<const char*>(on_host(start)), end - start};
}

void HostWatch::add(const Event& event, const tracing::Operation& operation) {
  const std::scoped_lock lock(mutex_);
  install_handler();
  for (const tracing::Target& target : operation.targets) {
    const tracing::Buffer& buffer = *target.buffer;
    Range range{buffer.start, buffer.start + buffer.bytes};
    if (const auto* const copy = event.as<Copy>()) {
      // Of a copy in rows, the first. The host may rightly use what lies between them.
      const CopyRegion& region = copy->regions.front();
      const CUdeviceptr start = range.holds(region.to) ? region.to : region.from;
      range = copy->is_linear || start == region.to ? Range{start, start + region.width} : Range{};
    }
    // The program's own pages may also hold its stack or its heap. The rest of a staging buffer may
    // be given to a system call, which would fail on a watched page.
    Range pages{page_after(range.start), page_of(range.end)};
    if (!buffer.is_registered) {
      const bool is_small = pages.start >= pages.end;
      pages = {
          is_small || range.start == buffer.start ? page_of(range.start) : pages.start,
          is_small || range.end == buffer.start + buffer.bytes ? page_after(range.end) : pages.end};
    }
    if (buffer.is_on_host() && pages.start < pages.end) {
      watches_.push_back({&operation, target.buffer, range, pages});
    }
  }
}

bool HostWatch::protect() {
  constexpr int repeats_of_a_poll = 3;
  const std::scoped_lock lock(mutex_);
  is_open_ = false;
  bool is_polled = false;
  for (const bool reads : {true, false}) {  // Where they share a page, the stricter wins.
    for (const Watch& watch : watches_) {
      if (only_reads(*watch.operation) == reads && watch.touches.size() < max_touches) {
        set_protection(watch.pages, reads ? PROT_READ : PROT_NONE);
      }
      is_polled = is_polled || std::ranges::any_of(watch.touches, [&](const Touch& touch) {
                    return !only_reads(*watch.operation) && touch.repeats >= repeats_of_a_poll;
                  });
    }
  }
  return is_polled;
}

void HostWatch::open(bool were_polled) {
  const std::scoped_lock lock(mutex_);
  is_open_ = true;
  for (const Watch& watch : watches_) {
    set_protection(watch.pages, PROT_READ | PROT_WRITE);
  }
  for (Watch& watch : watches_) {
    for (Touch& touch : watch.touches) {
      if (!std::exchange(touch.is_settled, true)) {
        touch.report.is_write = touch.window.bytes() != touch.bytes;
      }
    }
    std::erase_if(watch.touches,
                  [&](const Touch& touch) { return were_polled && !touch.report.is_write; });
  }
}

void HostWatch::before_run(const tracing::Operation& operation) {
  const std::scoped_lock lock(mutex_);
  for (Watch& watch : watches_) {
    for (Touch& touch :
         watch.operation == &operation ? std::span(watch.touches) : std::span<Touch>()) {
      touch.bytes = touch.window.bytes();
    }
  }
}

void HostWatch::after_run(const tracing::Operation& operation) {
  const std::scoped_lock lock(mutex_);
  for (Watch& watch : watches_) {
    for (Touch& touch :
         watch.operation == &operation ? std::span(watch.touches) : std::span<Touch>()) {
      touch.report.is_proved =
          only_reads(operation) ? touch.report.is_write : touch.window.bytes() != touch.bytes;
      log_once(touch.report);
    }
  }
  std::erase_if(watches_, [&](const Watch& watch) { return watch.operation == &operation; });
}

void HostWatch::on_fault(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const auto address = reinterpret_cast<CUdeviceptr>(info->si_addr);
  HostWatch& self = *the_watch;
  // The page may have been opened since the fault, so only a second fault there is the program's.
  thread_local CUdeviceptr retried = 1;
  const bool is_fault = info->si_code > 0;
  if (is_fault && self.handle(address)) {
    retried = 1;
  } else if (!is_fault || std::exchange(retried, address) == address) {
    retried = 1;
    if ((self.previous_.sa_flags & SA_SIGINFO) != 0) {
      self.previous_.sa_sigaction(signal, info, context);
    } else {
      sigaction(signal, &self.previous_, nullptr);
      static_cast<void>(is_fault || raise(signal) == 0);  // A fault comes again by itself.
    }
  }
  errno = saved_errno;
}

void HostWatch::set_protection(Range pages, int protection) {
  mprotect(on_host(pages.start), pages.end - pages.start, protection);
}

/// Each time, since the program may have installed its own meanwhile.
void HostWatch::install_handler() {
  the_watch = this;
  struct sigaction action{};
  struct sigaction current{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  if (sigaction(SIGSEGV, &action, &current) == 0 && current.sa_sigaction != on_fault) {
    previous_ = current;
  }
}

/// The thread was reading or writing the program's data, and not in the allocator or the loader. So
/// this may do what other handlers must not.
bool HostWatch::handle(CUdeviceptr address) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::none_of(watches_,
                           [&](const Watch& each) { return each.pages.holds(address); })) {
    return false;
  }
  set_protection({page_of(address), page_of(address) + page_bytes()}, PROT_READ | PROT_WRITE);
  for (Watch& watch : watches_) {
    // A fault may have come just before the pages were opened.
    if (!is_open_ && watch.range.holds(address) && watch.touches.size() < max_touches) {
      add_touch(watch, address);
    }
  }
  return true;
}

void HostWatch::add_touch(Watch& watch, CUdeviceptr address) {
  if (const auto known = std::ranges::find(watch.touches, address, &Touch::address);
      known != watch.touches.end()) {
    ++known->repeats;
    return;
  }
  // A copy uses all of its range. A kernel may leave the rest of a buffer to the host.
  const CUdeviceptr unit = is_copy(*watch.operation) ? page_bytes() : 4;
  const CUdeviceptr start = is_copy(*watch.operation) ? page_of(address) : address;
  const Range window{std::max(start, watch.range.start),
                     std::min(start - (start % unit) + unit, watch.range.end)};
  const EarlyAccess report{.operation = watch.operation->site->number,
                           .allocation = watch.buffer->site->number,
                           .offset = address - watch.buffer->start,
                           .site = {.stack = frames_of(current_stack())}};
  watch.touches.push_back(
      {.address = address, .window = window, .bytes = window.bytes(), .report = report});
  log_once(report);  // In case the program ends before there is a proof.
}

void HostWatch::log_once(const EarlyAccess& access) {
  if (logged_.size() < ShimLog::max_entries &&
      logged_.emplace(access.operation, access.is_proved).second) {
    log_->add(access);
  }
}

}  // namespace cufault::shim::shaking
