#include <algorithm>
#include <map>
#include <ranges>
#include <stdexcept>
#include <string>

#include <cufault/base/flag_values.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/session.hpp>

namespace cufault::shim {
namespace {

/// Never destroyed, since a program's first call may come as it exits.
std::map<std::string, ToolFactory>& tool_factories() {
  static auto* const factories = new std::map<std::string, ToolFactory>;
  return *factories;
}

/// The fast path when no tool wants launches.
class NoTool final : public Tool {
 public:
  [[nodiscard]] EventMask wants() const override { return 0; }
  bool pass_launch(CUfunction /*function*/) override { return true; }
};

}  // namespace

void register_tool(const char* name, ToolFactory factory) noexcept {
  tool_factories()[name] = factory;
}

Session::Session(const ShimPlan& plan, const std::filesystem::path& folder,
                 std::function<void()> on_first_gpu)
    : on_first_gpu_(std::move(on_first_gpu)), log_(folder) {
  for (const Message& settings : plan.tools) {
    const auto factory = tool_factories().find(settings.kind);
    if (factory == tool_factories().end()) {
      throw std::invalid_argument("the shim has no tool called " + settings.kind);
    }
    subscribe(factory->second(settings, *this));
  }
  if (new_streams_) {
    subscribe(std::move(new_streams_));
  }
  // As with events, the first tool is nearest to the program.
  for (const Subscriber& each : std::views::reverse(tools_)) {
    allocator_ = &each.tool->wrap(*allocator_);
  }
}

Session::~Session() { launch_tool = nullptr; }

StreamTable& Session::streams() {
  if (streams_ == nullptr) {
    new_streams_ = std::make_unique<StreamTable>();
    streams_ = new_streams_.get();
  }
  return *streams_;
}

void Session::set_sticky_error(CUresult error) {
  const std::scoped_lock lock(mutex_);
  sticky_error_ = error;
  has_injected_fault_ = true;
  wanted_ = all_events;
  launch_tool = nullptr;
}

CUresult Session::dispatch(const Event& event, const Run& run) {
  const CUresult error = sticky_error_.load(std::memory_order_relaxed);
  if (error != CUDA_SUCCESS && !event.is_among(events<ContextRelease, ContextEnd, Unmap>)) {
    return error;
  }
  if (!has_gpu_.load(std::memory_order_acquire) && event.is_among(site_events & ~events<Init>)) {
    log_first_gpu();
  }
  return run_tool_chain(tools_, event, run);
}

CUresult Session::allocate(const AllocRequest& request, CUdeviceptr* address, const Run& run) {
  if (address == nullptr || request.bytes == 0) {
    return run();
  }
  Block block;
  const CUresult result = has_allocator() ? allocator_->allocate(request, block) : run();
  if (result != CUDA_SUCCESS) {
    return result;
  }
  if (has_allocator()) {
    *address = block.address;
  }
  allocations_.add({.start = *address,
                    .bytes = request.bytes,
                    .kind = request.kind,
                    .context = context_of(request.stream),
                    .hides_bounds = block.hides_bounds});
  return result;
}

CUresult Session::free(CUdeviceptr address, std::optional<CUstream> stream, const Run& run) {
  // Removed first, since another thread may be given the address as soon as it is free.
  const std::optional<Allocation> removed = allocations_.remove(address);
  const CUresult result = has_allocator() ? allocator_->free(address, stream) : run();
  if (removed && result != CUDA_SUCCESS) {
    allocations_.add(*removed);
  }
  return result;
}

std::optional<Allocation> Session::find_hidden(CUdeviceptr address) const {
  const auto found = has_allocator() ? allocations_.find(address) : std::nullopt;
  return found && found->hides_bounds ? found : std::nullopt;
}

void Session::end_context(const Entry& entry, CUcontext context) {
  kernels_.forget_handles();
  device_code_.forget(context);
  allocations_.forget(context);
  dispatch({.entry = entry, .details = ContextEnd{context}}, [] { return CUDA_SUCCESS; });
}

Answer Session::respond(const Request& request) {
  Answer answer;
  for (const Subscriber& each : tools_) {
    each.tool->respond(request, answer);
  }
  if (request.verb == "check" && sticky_error_ != CUDA_SUCCESS) {
    answer["error"] = error_name(sticky_error_);
  } else if (request.verb == "name-error") {
    const std::optional<int> code = error_named(request.argument);
    if (!code || !is_sticky(*code)) {
      refuse_value("a fault", "a sticky error, such as cudaErrorAssert", request.argument);
    }
    answer["name"] = error_name(*code);
  }
  return answer;
}

void Session::before_exit() {
  for (const Subscriber& each : tools_) {
    each.tool->before_exit();
  }
}

void Session::after_exit() {
  for (const Subscriber& each : tools_) {
    each.tool->after_exit();
  }
}

// NOLINTNEXTLINE(misc-no-recursion): once for each tool.
CUresult Session::run_tool_chain(std::span<const Subscriber> tools, const Event& event,
                                 const Run& run) {
  const auto first =
      std::ranges::find_if(tools, [&](const auto& each) { return event.is_among(each.wants); });
  if (first == tools.end()) {
    return run();
  }
  const auto next = [&] { return run_tool_chain({first + 1, tools.end()}, event, run); };
  return first->tool->intercept(event, std::cref(next));
}

void Session::subscribe(std::unique_ptr<Tool> tool) {
  const EventMask wants = tool->wants();
  wanted_ |= wants;
  tools_.push_back({wants, std::move(tool)});
}

void Session::log_first_gpu() {
  const std::scoped_lock lock(mutex_);
  const std::optional<GpuFacts> gpu = has_gpu_ ? std::nullopt : describe_current_gpu();
  if (!gpu) {
    return;
  }
  log_.add(*gpu);
  if (on_first_gpu_) {
    on_first_gpu_();
  }
  // Not earlier, or a program that only launches would never get here.
  if (sticky_error_ == CUDA_SUCCESS) {
    launch_tool = choose_launch_tool();
  }
  has_gpu_ = true;
}

Tool* Session::choose_launch_tool() const {
  static Tool* const no_tool = new NoTool;
  Tool* chosen = no_tool;
  for (const Subscriber& each : tools_) {
    if ((each.wants & events<Launch, GraphLaunch>) != 0) {
      chosen = chosen == no_tool ? each.tool.get() : nullptr;
    }
  }
  return chosen;
}

}  // namespace cufault::shim
