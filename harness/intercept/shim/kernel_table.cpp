#include <cstring>
#include <stdexcept>

#include <cufault/base/function_name.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/kernel_table.hpp>

// A launch takes a CUkernel or a CUfunction, and nothing says which it was given. So each question
// is asked in both ways.

namespace cufault::shim {
namespace {

std::string symbol_of(CUfunction handle) {
  const char* symbol = nullptr;
  if (driver().cuKernelGetName(&symbol, reinterpret_cast<CUkernel>(handle)) != CUDA_SUCCESS &&
      driver().cuFuncGetName(&symbol, handle) != CUDA_SUCCESS) {
    return "";
  }
  return symbol;
}

/// The driver has no count of them: it refuses the first index that is too large.
template <class Query, class Handle>
std::vector<Parameter> list_parameters(const Query& query, Handle handle) {
  std::vector<Parameter> parameters;
  for (Parameter next;
       query(handle, parameters.size(), &next.offset, &next.bytes) == CUDA_SUCCESS;) {
    parameters.push_back(next);
  }
  return parameters;
}

/// `extra` is a list of keys and values, which may give all arguments as one buffer.
std::vector<std::byte> packed_arguments(void* const* extra) {
  const std::byte* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(extra[1]);
    } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      size = *static_cast<const std::size_t*>(extra[1]);
    }
  }
  return {buffer, buffer + (buffer != nullptr ? size : 0)};
}

}  // namespace

std::vector<std::byte> pack_arguments(const Launch& launch, std::span<const Parameter> parameters) {
  if (launch.arguments == nullptr) {
    return packed_arguments(launch.extra);
  }
  std::vector<std::byte> packed(
      parameters.empty() ? 0 : parameters.back().offset + parameters.back().bytes);
  void* const* argument = launch.arguments;
  for (const auto [offset, bytes] : parameters) {
    std::memcpy(packed.data() + offset, *argument++, bytes);
  }
  return packed;
}

std::size_t KernelTable::add_filter(std::function<bool(const Kernel&)> filter) {
  if (filters_.size() == Kernel::max_filters) {
    throw std::length_error("the tools have too many filters of kernels");
  }
  filters_.push_back(std::move(filter));
  return filters_.size() - 1;
}

std::vector<Parameter> KernelTable::parameters_of(CUfunction handle) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = parameters_.try_emplace(handle);
  if (is_new) {
    entry->second =
        list_parameters(driver().cuKernelGetParamInfo, reinterpret_cast<CUkernel>(handle));
    if (entry->second.empty()) {
      entry->second = list_parameters(driver().cuFuncGetParamInfo, handle);
    }
  }
  return entry->second;
}

void KernelTable::forget_handles() {
  const std::scoped_lock lock(mutex_);
  parameters_.clear();
  for (auto& slot : recent_) {
    slot.store(nullptr, std::memory_order_relaxed);
  }
}

const Kernel& KernelTable::look_up(CUfunction handle) {
  const std::scoped_lock lock(mutex_);
  const Kernel& kernel = named(handle == nullptr ? "" : symbol_of(handle));
  slot_of(handle) = &*ever_known_.emplace(handle, &kernel).first;
  return kernel;
}

const Kernel& KernelTable::named(const std::string& symbol) {
  const auto [entry, is_new] = by_symbol_.try_emplace(symbol);
  Kernel& kernel = entry->second;
  if (is_new && !symbol.empty()) {
    kernel.symbol = symbol;
    kernel.name = demangle(symbol);
    for (std::size_t index = 0; index < filters_.size(); ++index) {
      kernel.passes[index] = filters_[index](kernel);
    }
  }
  return kernel;
}

}  // namespace cufault::shim
