#include "work_tracker.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {
namespace {

/// Never destroyed, since programs call CUDA as they exit.
const Kernel& memset_kernel() {
  static const Kernel* const only = new Kernel{.name = "cudaMemset"};
  return *only;
}

WorkKind kind_of(const Event& event, const Kernel& kernel) {
  if (!event.is_among(events<Launch, GraphLaunch>)) {
    return WorkKind::other;
  }
  return kernel.name.starts_with("nccl") ? WorkKind::collective : WorkKind::kernel;
}

}  // namespace

CUresult WorkTracker::run(const Event& event, const Run& next) {
  Plan plan = describe(event);
  const std::vector<Address> addresses = addresses_in(event);
  if (is_capturing(event.stream)) {
    return capture(event, plan, addresses, next);
  }
  textures_->refresh(event);
  make_plan(plan, event, addresses);

  if (!plan.is_grouped) {
    groups_->flush(event.stream);
  }
  const bool is_filled = queue_preparation(plan);
  const CUresult result = next();
  const bool is_queued = result == CUDA_SUCCESS;
  const bool needs_check = is_queued && is_filled && plan.number != 0;
  plan.is_grouped = plan.is_grouped && needs_check;
  const bool is_checked = needs_check && !plan.is_grouped &&
                          state_->checks.check(plan.checks_after, event.stream, plan.number);
  // A launch that gives a fault has run only if it blocks.
  if (plan.number != 0 && (is_queued || (faults_->launches_block() && is_kernel_fault(result)))) {
    StreamPosition position{plan.stream};
    if (!plan.is_grouped && !is_checked) {
      position = state_->session->streams().position_of(event.stream);
      position.operations += is_queued ? 0 : 1;
    }
    faults_->note_launch({plan.number, std::move(plan.launch), position, is_checked,
                          plan.is_grouped, event.as<GraphLaunch>() != nullptr, plan.graph});
  }
  if (plan.is_grouped) {
    commit_to_group(plan);
  } else if (plan.number != 0 || !plan.targets.empty()) {
    groups_->flush(event.stream);  // If it failed, it was to have joined the group.
    const MarkPointer mark = state_->marks.record(event.stream, plan.kind);
    const auto lock = state_->slots.lock();
    commit(plan, mark, is_filled);
  }
  return result;
}

WorkTracker::Plan WorkTracker::describe(const Event& event) {
  Plan plan{.stream = StreamId(event.stream)};
  if (event.as<Copy>() != nullptr) {
    return plan;
  }
  Session& session = *state_->session;
  // The name is looked up first, since the driver may not answer once the kernel has faulted.
  plan.launch = {
      event.as<Memset>() != nullptr ? &memset_kernel() : &session.kernels().of(event.function()),
      session.stacks().current()};
  plan.number = ++launches_;
  plan.kind = kind_of(event, *plan.launch.kernel);
  plan.origin = state_->origins.of(plan.launch.stack);
  const auto [writer, launches] = state_->checks.use_writer(plan.launch.kernel, plan.launch.stack);
  plan.writer = writer;
  // A short program's every launch has a check of its own, and so has each of the user's kernels.
  constexpr std::uint64_t launches_checked_alone = 3;
  plan.is_grouped = plan.origin.is_library && launches > launches_checked_alone &&
                    plan.kind != WorkKind::collective;
  return plan;
}

void WorkTracker::make_plan(Plan& plan, const Event& event,
                            const std::vector<Address>& addresses) const {
  const auto lock = state_->slots.lock();
  FenceState::last_work.graph = nullptr;
  // Were a collective's stream taken for the next allocation's, the program's other work could be
  // made to wait for it, and the ranks might deadlock.
  if (plan.kind != WorkKind::collective) {
    FenceState::last_work.stream = state_->last_stream = event.stream;
  }
  add_targets(plan, addresses);
  if (const auto* const graph = event.as<GraphLaunch>()) {
    add_graph_targets(plan, graph->graph);
  }
  for (const Target& target : plan.targets) {
    Slot& slot = *target.slot;
    slot.is_workspace = slot.is_workspace && plan.origin.is_nvidias;
    // A library uses as much of a workspace as it likes.
    if (slot.pool_evidence && !plan.origin.is_library) {
      add_pool_evidence(*slot.pool_evidence, event, plan.number, addresses);
    }
  }
  plan_preparation(plan);
  plan_checks(plan);
  plan.is_grouped = plan.is_grouped && can_group(plan, event);
}

void WorkTracker::commit_to_group(const Plan& plan) const {
  auto lock = state_->slots.lock();
  commit(plan, groups_->add(plan.stream, plan.number, plan.checks_after), true);
  if (groups_->is_full(plan.stream)) {
    lock.unlock();
    groups_->flush(plan.stream.stream);
  }
}

bool WorkTracker::can_group(const Plan& plan, const Event& event) const {
  // Another thread could not flush a per-thread stream. After one finding, every writer is named.
  return !faults_->launches_block() && event.stream != CU_STREAM_PER_THREAD &&
         event.as<GraphLaunch>() == nullptr && !state_->checks.has_found_write() &&
         !state_->graphs.has_active_capture() && plan.checks_before.empty() &&
         std::ranges::all_of(plan.targets,
                             [](const Target& each) { return each.slot->is_reusable; });
}

void WorkTracker::prepare_capture(CUstream stream) {
  if (is_capturing(stream)) {
    return;
  }
  groups_->flush_all(current_context());
  Plan plan{.stream = StreamId(stream)};
  auto lock = state_->slots.lock();
  plan_preparation(plan);
  lock.unlock();
  if (!plan.targets.empty()) {
    const bool is_filled = queue_preparation(plan);
    const MarkPointer mark = state_->marks.record(stream, WorkKind::other);
    state_->marks.wait_for({mark});
    const auto held = state_->slots.lock();
    commit(plan, mark, is_filled);
  }
  Marks unfinished;
  lock.lock();
  for (const SlotPointer& slot : state_->slots.all(current_context())) {
    if (slot->belongs_to_graphs()) {
      std::ranges::move(std::exchange(slot->inherited, {}), std::back_inserter(unfinished));
      std::ranges::copy(slot->filled_by ? Marks{slot->filled_by} : Marks{},
                        std::back_inserter(unfinished));
    }
  }
  lock.unlock();
  for (const MarkPointer& mark : unfinished) {
    groups_->close(*mark);
  }
  state_->marks.wait_for(unfinished);
}

std::vector<WorkTracker::Address> WorkTracker::addresses_in(const Event& event) const {
  std::vector<Address> addresses;
  if (const auto* const copy = event.as<Copy>()) {
    for (const CopyRegion& region : copy->regions) {
      addresses.insert(addresses.end(), {{region.to}, {region.from}});
    }
  } else if (const auto* const memset = event.as<Memset>()) {
    addresses.push_back({memset->region.to});
  } else if (const auto* const launch = event.as<Launch>()) {
    KernelTable& kernels = state_->session->kernels();
    const std::vector<Parameter> parameters = kernels.parameters_of(launch->function);
    const std::vector<std::byte> arguments = pack_arguments(*launch, parameters);
    addresses.reserve(16);
    constexpr std::size_t width = sizeof(CUdeviceptr);
    for (std::size_t offset = 0; offset + width <= arguments.size(); offset += width) {
      CUdeviceptr value = 0;
      std::memcpy(&value, &arguments[offset], width);
      if (state_->slots.may_know(value)) {
        addresses.push_back({value, std::ranges::count(parameters, Parameter{offset, width}) > 0});
      }
    }
  }
  return addresses;
}

CUresult WorkTracker::capture(const Event& event, Plan& plan, const std::vector<Address>& addresses,
                              const Run& next) {
  const CUresult result = next();
  CUgraph graph = captured_graph(event.stream);
  auto lock = state_->slots.lock();
  const CapturePointer capture = state_->graphs.find(graph);
  if (result != CUDA_SUCCESS || !capture) {
    return result;
  }
  FenceState::last_work = {event.stream, graph};
  add_targets(plan, addresses);
  for (const Target& target : plan.targets) {
    Slot& slot = *target.slot;
    if (slot.belongs_to_graphs()) {
      GraphTable::pin(slot, capture);
      if (slot.pattern == Slot::Pattern::intact && slot.context == current_context() &&
          (!slot.filled_by || state_->marks.has_finished(*slot.filled_by, false))) {
        plan.checks_after.push_back({slot.zones, slot.stack, plan.writer});
      }
    } else if (plan.number != 0) {
      // Any other program may look at its graph's nodes, or change their arguments.
      const auto [entry, is_new] =
          capture->unchecked.try_emplace(slot.zones.start, capture->launches.size());
      entry->second = is_new ? entry->second : std::nullopt;
    }
  }
  if (plan.number != 0) {
    capture->launches.push_back(std::move(plan.launch));
    lock.unlock();
    state_->checks.check(plan.checks_after, event.stream);
  }
  return result;
}

void WorkTracker::add_targets(Plan& plan, const std::vector<Address>& addresses) const {
  plan.targets.reserve(addresses.size());
  plan.checks_after.reserve(addresses.size());
  plan.launch.arguments.reserve(addresses.size());
  for (const auto [value, is_certain] : addresses) {
    const SlotPointer& slot = state_->slots.find(value);
    const auto known = std::ranges::find(plan.targets, slot, &Target::slot);
    if (known != plan.targets.end()) {
      known->is_certain = known->is_certain || is_certain;
    } else if (slot) {
      plan.targets.push_back({slot, is_certain, plan.writer});
      plan.launch.arguments.push_back(slot->facts());
    } else if (const auto freed = state_->slots.find_freed(value)) {
      plan.launch.arguments.push_back(*freed);
    }
  }
  // If launches block, nothing else runs, and a small program's every redzone can be checked. That
  // also names a kernel that reads its pointers from memory.
  constexpr std::size_t max_checked = std::size_t{2} * CheckRequest::max_checks;
  if (state_->settings.blocking && plan.number != 0 && state_->slots.size() <= max_checked &&
      !state_->graphs.has_active_capture()) {
    for (const SlotPointer& slot : state_->slots.all(current_context())) {
      if (std::ranges::count(plan.targets, slot, &Target::slot) == 0) {
        plan.targets.push_back({slot, true, plan.writer});
      }
    }
  }
}

void WorkTracker::add_graph_targets(Plan& plan, CUgraphExec executable) const {
  plan.graph = state_->graphs.find(executable);
  if (!plan.graph) {
    ++state_->unknown_graph_launches;
    return;
  }
  const bool has_targets = !plan.targets.empty();
  for (const auto& [start, only_launch] : plan.graph->unchecked) {
    const SlotPointer slot = state_->slots.find(start);
    if (!slot) {
      continue;
    }
    if (has_targets) {
      std::erase_if(plan.targets, [&](const Target& target) { return target.slot == slot; });
    }
    const LaunchFacts& writer = only_launch ? plan.graph->launches[*only_launch] : plan.launch;
    plan.targets.push_back(
        {slot, false, state_->checks.use_writer(writer.kernel, writer.stack).number});
  }
}

void WorkTracker::add_pool_evidence(PoolEvidence& evidence, const Event& event,
                                    std::uint64_t launch, const std::vector<Address>& addresses) {
  if (const auto* const copy = event.as<Copy>()) {
    for (const CopyRegion& region : copy->regions) {
      const std::size_t bytes = region.width * region.rows * region.slices;
      evidence.note_copy({region.to, bytes});
      evidence.note_copy({region.from, bytes});
    }
  } else if (event.as<Launch>() != nullptr) {
    for (const Address& address : addresses) {
      evidence.note_argument(address.value, launch);
    }
  }
}

void WorkTracker::plan_preparation(Plan& plan) const {
  // New slots come along even if this operation was not given them: it may read their address from
  // memory.
  for (const SlotPointer& slot : state_->slots.take_unprepared(plan.stream.context)) {
    auto target = std::ranges::find(plan.targets, slot, &Target::slot);
    plan_former_check(plan, *slot);
    if (target == plan.targets.end() && plan.kind == WorkKind::collective) {
      state_->slots.keep_unprepared(slot);  // Or its first use would have to wait for the ranks.
      continue;
    }
    if (target == plan.targets.end()) {
      target = plan.targets.insert(target, {.slot = slot, .is_given = false});
    }
    if (slot->pattern == Slot::Pattern::missing) {
      slot->pattern = Slot::Pattern::filling;
      target->is_filled_now = true;
      plan.fills.push_back({slot->zones});
    }
  }
  const bool may_ask = !state_->graphs.has_active_capture();
  // Asking the driver is slow, but lets a long list of unused slots shrink before the next sync.
  constexpr std::size_t many_targets = 128;
  const bool asks = may_ask && plan.targets.size() > many_targets;
  for (const Target& target : plan.targets) {
    Slot& slot = *target.slot;
    ++slot.calls_in_progress;
    std::erase_if(slot.inherited,
                  [&](const MarkPointer& mark) { return state_->marks.has_finished(*mark, asks); });
    for (const MarkPointer& mark : slot.inherited) {
      if (!state_->marks.precedes(*mark, plan.stream, may_ask)) {
        add_mark(plan.waits, mark);
      }
    }
    // A fill that is still to come would wipe out this operation's overrun.
    if (target.is_given && slot.is_reusable && slot.filled_by &&
        !state_->marks.precedes(*slot.filled_by, plan.stream, may_ask)) {
      add_mark(plan.waits, slot.filled_by);
    }
    // Its first use may yet come on another stream.
    if (!target.is_given && !slot.inherited.empty()) {
      state_->slots.keep_unprepared(target.slot);
    }
  }
}

void WorkTracker::plan_former_check(Plan& plan, Slot& slot) const {
  // Even a collective must follow that check, which would take the new data for an overrun.
  for (const MarkPointer& mark : slot.inherited) {
    if (slot.former || (mark->kind == WorkKind::check && mark->stream != plan.stream)) {
      add_mark(plan.waits, mark);
    }
  }
  if (!slot.former) {
    return;
  }
  plan.former_checks.push_back(*slot.former);
  slot.former.reset();
  if (plan.kind != WorkKind::collective) {
    if (!plan.after_former_checks) {
      plan.after_former_checks = state_->marks.open(plan.stream, WorkKind::check);
    }
    slot.inherited = {plan.after_former_checks};
  }
}

void WorkTracker::plan_checks(Plan& plan) const {
  const StreamId& stream = plan.stream;
  const bool may_ask = !state_->graphs.has_active_capture();
  const bool checks_everything = state_->slots.size() <= plan.targets.size();
  for (Target& target : plan.targets) {
    Slot& slot = *target.slot;
    const bool has_pattern =
        target.is_filled_now || (slot.pattern == Slot::Pattern::intact &&
                                 (slot.is_reusable || !slot.filled_by ||
                                  state_->marks.precedes(*slot.filled_by, plan.stream, may_ask)));
    // Its free would have to wait for this stream, which would hide a free that comes too early.
    const bool may_be_freed =
        !target.is_certain && !slot.is_reusable && slot.stream && *slot.stream != stream;
    target.is_checked = plan.number != 0 && target.is_given && slot.context == stream.context &&
                        has_pattern && !may_be_freed;
    if (!target.is_checked) {
      continue;
    }
    plan.checks_after.push_back({slot.zones, slot.stack, target.writer});
    // What the host or an unknown graph has written is not this kernel's doing.
    const bool is_after_graph =
        std::exchange(slot.checked_after_graph, state_->unknown_graph_launches) !=
        state_->unknown_graph_launches;
    if (slot.reason == Unfenced::managed || is_after_graph ||
        (state_->settings.blocking && !checks_everything)) {
      plan.checks_before.push_back({slot.zones, slot.stack});
    }
  }
}

bool WorkTracker::queue_preparation(const Plan& plan) const {
  CUstream stream = plan.stream.stream;
  for (const MarkPointer& mark : plan.waits) {
    groups_->close(*mark);
    StreamMarks::order_before(*mark, stream);
  }
  if (plan.after_former_checks) {
    state_->checks.check(plan.former_checks, stream);
    state_->marks.close(*plan.after_former_checks);
  } else if (!plan.former_checks.empty()) {
    state_->marks.wait_for(plan.waits);
    for (const RedzoneCheck& check : plan.former_checks) {
      state_->checks.check_from_host(check);
    }
  }
  const bool is_filled = plan.fills.empty() || state_->checks.fill(plan.fills, stream);
  if (!plan.checks_before.empty() && is_filled) {
    state_->checks.check(plan.checks_before, stream);
  }
  return is_filled;
}

void WorkTracker::commit(const Plan& plan, const MarkPointer& mark, bool is_filled) const {
  for (const Target& target : plan.targets) {
    Slot& slot = *target.slot;
    --slot.calls_in_progress;
    if (target.is_filled_now) {
      slot.pattern = is_filled ? Slot::Pattern::intact : Slot::Pattern::missing;
      slot.filled_by = mark;
    }
    if (slot.is_reusable && target.is_given) {
      add_mark(slot.uses, mark);
    } else if (target.is_checked && !target.is_certain) {
      add_mark(slot.doubtful_checks, mark);
    }
  }
  state_->slots.notify();
}

}  // namespace cufault::shim
