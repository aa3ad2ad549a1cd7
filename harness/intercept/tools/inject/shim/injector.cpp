// The shim half of `inject`: applies the rules to each call.

#include "injector.hpp"

#include <unistd.h>

#include <array>
#include <cstring>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include <cufault/base/function_name.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/session.hpp>

namespace cufault::shim {

extern const KernelImages inject_kernels;

namespace {

CUresult queue_corruption(DeviceCode& code, CUdeviceptr buffer, const Corruption& corruption,
                          CUstream stream) {
  CUdeviceptr address = buffer + corruption.offset;
  std::array<std::uint32_t, 3> values{corruption.length, corruption.keep, corruption.toggle};
  std::array<void*, 4> arguments{&address, values.data(), &values[1], &values[2]};
  return code.launch({&inject_kernels, "cufault_corrupt", arguments.data()}, stream);
}

/// Queues a kernel that fails an assert or writes through null. Under CUDA_LAUNCH_BLOCKING, the
/// result is that kernel's fault.
CUresult queue_fault(DeviceCode& code, Effect effect, CUstream stream) {
  return effect == Effect::device_assert
             ? code.launch({&inject_kernels, "cufault_assert"}, stream)
             : queue_corruption(code, 0, {.length = 1, .keep = 0xFF}, stream);
}

/// Corrupts the destination of a linear copy that has just been made or queued.
CUresult corrupt_copy(DeviceCode& code, const Copy& copy, const Corruption& corruption,
                      CUstream stream) {
  const CopyRegion& region = copy.regions.front();
  // The driver does not know a graph's own memory until the graph runs.
  const auto buffer =
      region.stated_destination == Destination::device ? region.to : device_address_of(region.to);
  if (buffer) {
    const CUresult queued = queue_corruption(code, *buffer, corruption, stream);
    return queued == CUDA_SUCCESS && !copy.is_async ? driver().cuStreamSynchronize(stream) : queued;
  }
  // Pageable memory, which no kernel reaches.
  if (is_capturing(stream)) {
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  const ScopedContext scope;
  const CUresult waited = driver().cuStreamSynchronize(stream);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver keeps host addresses as numbers too.
  auto* const bytes = reinterpret_cast<std::uint8_t*>(region.to + corruption.offset);
  for (std::uint8_t& byte : std::span(bytes, corruption.length)) {
    byte = (byte & corruption.keep) ^ corruption.toggle;
  }
  return waited;
}

/// From where the launch's argument points to the end of that allocation.
std::optional<CopyRegion> output_of(const Launch& launch, const Rule& rule, Session& session) {
  const std::vector<Parameter> parameters = session.kernels().parameters_of(launch.function);
  const std::vector<std::byte> arguments = pack_arguments(launch, parameters);
  std::vector<std::string> types = parameter_types(session.kernels().of(launch.function).name);
  types.resize(parameters.size());
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const auto [offset, bytes] = parameters[index];
    CUdeviceptr address = 0;
    if (bytes != sizeof address || offset + bytes > arguments.size() ||
        (rule.argument ? *rule.argument != index + 1 : types[index].ends_with("const*"))) {
      continue;
    }
    std::memcpy(&address, &arguments[offset], sizeof address);
    if (const auto allocation = session.allocations().find(address)) {
      return CopyRegion{.to = address, .width = allocation->start + allocation->bytes - address};
    }
  }
  return std::nullopt;
}

bool names_kernel(const std::string& glob, const Kernel& kernel) {
  return !kernel.symbol.empty() && (glob == kernel.symbol || names_function(glob, kernel.name));
}

bool is_real_fault(Effect effect) {
  return effect == Effect::device_assert || effect == Effect::illegal_address;
}

/// How many rules the fast path had already counted this thread's launch for when it gave up.
thread_local std::size_t rules_already_counted = 0;

class Injector final : public Tool {
 public:
  Injector(const InjectSettings& settings, Session& session)
      : Injector(settings, session, session.log().counters<InjectCounters>(), false) {}

  /// One that `is_late` begins while the program runs, when no kernel filter can be added.
  Injector(const InjectSettings& settings, Session& session, InjectCounters& counters, bool is_late)
      : session_(&session), kernels_(&session.kernels()) {
    for (std::size_t index = 0; index < settings.rules.size(); ++index) {
      ActiveRule active{.counts = &counters.rules.at(index),
                        .index = index,
                        .rule = parse_rule(settings.rules[index])};
      if (!active.rule.kernel.empty() && !is_late) {
        active.kernel_filter = add_kernel_filter(active.rule.kernel);
      }
      wants_ |= events_of(active.rule.kind);
      rules_for(active.rule.kind).push_back(std::move(active));
    }
  }

  [[nodiscard]] EventMask wants() const override { return wants_; }

  bool pass_launch(CUfunction function) override {
    std::size_t counted = 0;
    for (const ActiveRule& active : rules_for(CallKind::launch)) {
      if (!count_unless_due(active, function)) [[unlikely]] {
        rules_already_counted = counted;
        return false;
      }
      ++counted;
    }
    return true;
  }

  CUresult intercept(const Event& event, const Run& next) override {
    const std::vector<DueRule> due = count_matches(event);
    CUresult result = CUDA_SUCCESS;
    for (const DueRule& each : due) {
      result = result == CUDA_SUCCESS ? act_before(each, event) : result;
    }
    result = result == CUDA_SUCCESS ? next() : result;
    for (const DueRule& each : due) {
      result = result == CUDA_SUCCESS ? act_after(each, event) : result;
    }
    return result;
  }

 private:
  struct ActiveRule {
    InjectCounters::OfRule* counts = nullptr;
    std::optional<std::size_t> kernel_filter{};
    std::size_t index = 0;
    Rule rule{};
  };

  struct DueRule {
    const ActiveRule* active;
    std::uint64_t ordinal;
    CopyRegion target;
  };

  std::vector<ActiveRule>& rules_for(CallKind kind) {
    return rules_by_kind_[static_cast<std::size_t>(kind)];
  }

  std::size_t add_kernel_filter(const std::string& glob) {
    const bool lists_kernels = !std::exchange(has_kernel_filter_, true);
    return kernels_->add_filter([this, glob, lists_kernels](const Kernel& kernel) {
      if (lists_kernels && ++kernels_listed_ <= ShimLog::max_entries) {
        session_->log().add(LaunchedKernel{bare_name(kernel.name)});
      }
      return names_kernel(glob, kernel);
    });
  }

  [[nodiscard]] bool matches_kernel(const ActiveRule& active, CUfunction function) const {
    if (active.kernel_filter) {
      return kernels_->of(function).passes[*active.kernel_filter];
    }
    return active.rule.kernel.empty() || names_kernel(active.rule.kernel, kernels_->of(function));
  }

  /// False, with nothing counted, if the rule may fire on this launch.
  [[nodiscard]] bool count_unless_due(const ActiveRule& active, CUfunction function) const {
    if (!matches_kernel(active, function)) {
      return true;
    }
    const Rule& rule = active.rule;
    const auto matched = shared(active.counts->matched);
    std::uint64_t before = matched.load(std::memory_order_relaxed);
    // If another thread comes between, the launch takes the slow path.
    return !rule.site && !corrupts_data(rule.effect) &&
           (before + 1 < rule.first || !fires_on(rule, before + 1)) &&
           matched.compare_exchange_strong(before, before + 1, std::memory_order_relaxed);
  }

  [[nodiscard]] bool matches(const ActiveRule& active, const Event& event) const {
    const Rule& rule = active.rule;
    const auto* const copy = event.as<Copy>();
    const std::optional<std::uint64_t> bytes = event.bytes();
    // The most expensive tests come last.
    return (!rule.size || (bytes && rule.size->holds(*bytes))) &&
           matches_kernel(active, event.function()) &&
           (!rule.to || *rule.to == copy->regions.front().destination()) &&
           (!rule.site || *rule.site == session_->sites().id_of(event));
  }

  /// What a `flip` or a `nan` would corrupt. It is empty if there is nothing.
  [[nodiscard]] CopyRegion target_of(const Rule& rule, const Event& event) const {
    if (const auto* const launch = event.as<Launch>()) {
      return output_of(*launch, rule, *session_).value_or(CopyRegion{});
    }
    const auto* const copy = event.as<Copy>();
    return copy != nullptr && copy->is_linear ? copy->regions.front() : CopyRegion{};
  }

  std::vector<DueRule> count_matches(const Event& event) {
    const CallKind kind = event.call_kind();
    const std::size_t skipped =
        kind == CallKind::launch ? std::exchange(rules_already_counted, 0) : 0;
    std::vector<DueRule> due;
    for (const ActiveRule& active : std::span(rules_for(kind)).subspan(skipped)) {
      if (!matches(active, event)) {
        continue;
      }
      const Rule& rule = active.rule;
      const CopyRegion target = corrupts_data(rule.effect) ? target_of(rule, event) : CopyRegion{};
      if (corrupts_data(rule.effect) && !corruption_for(rule, target.width, 0)) {
        continue;
      }
      const std::uint64_t ordinal = ++shared(active.counts->matched);
      if (fires_on(rule, ordinal)) {
        due.push_back({&active, ordinal, target});
      }
    }
    return due;
  }

  [[nodiscard]] CUresult act_before(const DueRule& due, const Event& event) const {
    const Rule& rule = due.active->rule;
    if (rule.effect == Effect::error) {
      log_firing(due, event);
      const auto error = static_cast<CUresult>(rule.error);
      if (is_sticky(rule.error)) {
        session_->set_sticky_error(error);
      }
      return error;
    }
    if (rule.effect == Effect::delay) {
      log_firing(due, event);
      std::this_thread::sleep_for(rule.delay);
    }
    // A copy or a sync returns the fault of an earlier kernel.
    return is_real_fault(rule.effect) && rule.kind != CallKind::launch ? cause_fault(due, event)
                                                                       : CUDA_SUCCESS;
  }

  [[nodiscard]] CUresult act_after(const DueRule& due, const Event& event) const {
    const Rule& rule = due.active->rule;
    if (is_real_fault(rule.effect) && rule.kind == CallKind::launch) {
      return cause_fault(due, event);
    }
    const auto corruption = corruption_for(rule, due.target.width, due.ordinal);
    if (!corruption) {
      return CUDA_SUCCESS;
    }
    DeviceCode& code = session_->device_code();
    const auto* const copy = event.as<Copy>();
    const CUresult corrupted =
        copy != nullptr ? corrupt_copy(code, *copy, *corruption, event.stream)
                        : queue_corruption(code, due.target.to, *corruption, event.stream);
    if (corrupted == CUDA_SUCCESS) {
      log_firing(due, event, corruption->offset);
    } else if (!is_sticky(corrupted)) {
      session_->log().add_error("'" + rule.text + "' could not corrupt its target", corrupted);
    }
    return CUDA_SUCCESS;
  }

  [[nodiscard]] CUresult cause_fault(const DueRule& due, const Event& event) const {
    const Rule& rule = due.active->rule;
    const std::string failure = "'" + rule.text + "' could not cause its fault";
    if (is_under_mps()) {
      session_->log().add(ShimError{failure + ": under MPS, a fault would reach other clients"});
      return CUDA_SUCCESS;
    }
    session_->note_injected_fault();
    const CUresult queued = queue_fault(session_->device_code(), rule.effect, event.stream);
    if (queued != CUDA_SUCCESS && !is_kernel_fault(queued)) {
      session_->log().add_error(failure, queued);
      return CUDA_SUCCESS;
    }
    log_firing(due, event);
    // An event's sync would not wait for the fault, and a query waits for nothing.
    const bool must_wait = rule.kind == CallKind::sync && !is_capturing(event.stream);
    return queued == CUDA_SUCCESS && must_wait ? driver().cuStreamSynchronize(event.stream)
                                               : queued;
  }

  void log_firing(const DueRule& due, const Event& event,
                  std::optional<std::uint64_t> corrupted_byte = {}) const {
    if (++shared(due.active->counts->fired) <= ShimLog::max_entries) {
      session_->log().add(Firing{.rule = due.active->index,
                                 .ordinal = due.ordinal,
                                 .process = getpid(),
                                 .corrupted_byte = corrupted_byte,
                                 .site = session_->sites().describe(event)});
    }
  }

  Session* session_;
  KernelTable* kernels_;
  std::array<std::vector<ActiveRule>, names_of(CallKind{}).size()> rules_by_kind_;
  EventMask wants_ = 0;
  bool has_kernel_filter_ = false;
  std::size_t kernels_listed_ = 0;  ///< Guarded by the kernel table's lock.
};

const ToolRegistration<Injector, InjectSettings> injector_registration;

}  // namespace

std::unique_ptr<Tool> make_late_injector(const InjectSettings& settings, Session& session,
                                         InjectCounters& counters) {
  return std::make_unique<Injector>(settings, session, counters, true);
}

}  // namespace cufault::shim
