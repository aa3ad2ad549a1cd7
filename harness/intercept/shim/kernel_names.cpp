#include "kernel_names.hpp"

#include <cufault/base/function_name.hpp>

#include "driver.hpp"

namespace cufault::shim {
namespace {

std::string symbol_of(CUfunction handle) {
  // A launch takes either kind of handle, and nothing says which it was given.
  const char* symbol = nullptr;
  if (driver().kernel_name(&symbol, reinterpret_cast<CUkernel>(handle)) != CUDA_SUCCESS &&
      driver().function_name(&symbol, handle) != CUDA_SUCCESS) {
    return "";
  }
  return symbol;
}

}  // namespace

const Kernel& KernelNames::look_up(CUfunction handle) {
  const std::scoped_lock lock(mutex_);
  const Kernel& kernel = named(handle == nullptr ? "" : symbol_of(handle));
  slot_of(handle) = &*ever_known_.emplace(handle, &kernel).first;
  return kernel;
}

void KernelNames::forget_handles() {
  const std::scoped_lock lock(mutex_);
  for (auto& slot : recent_) {
    slot.store(nullptr, std::memory_order_relaxed);
  }
}

const Kernel& KernelNames::named(const std::string& symbol) {
  const auto [entry, is_new] = by_symbol_.try_emplace(symbol);
  Kernel& kernel = entry->second;
  if (!is_new || symbol.empty()) {
    return kernel;
  }
  kernel.name = demangle(symbol);
  for (std::size_t index = 0; index < rules_->size(); ++index) {
    const std::string& glob = (*rules_)[index].kernel;
    kernel.named_by[index] = glob == symbol || names_function(glob, kernel.name);
  }
  if (by_symbol_.size() <= ShimLog::max_entries) {
    journal_->add(log_entry::kernel(bare_name(kernel.name)));
  }
  return kernel;
}

}  // namespace cufault::shim
