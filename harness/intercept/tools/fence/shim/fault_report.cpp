#include "fault_report.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <cufault/base/function_name.hpp>

namespace cufault::shim {
namespace {

using Launches = std::vector<const RecentLaunch*>;

/// The launches that may have been running, the latest first.
Launches suspects_among(const std::vector<RecentLaunch>& launches) {
  Launches suspects;
  std::set<StreamId> stopped;
  for (const RecentLaunch& launch : launches) {
    const StreamId& stream = launch.position.stream;
    if (launch.has_finished) {
      std::erase_if(suspects, [&](const auto* each) { return each->position.stream == stream; });
      stopped.erase(stream);
    } else if (!stopped.contains(stream)) {
      suspects.insert(suspects.begin(), &launch);
      if (launch.is_checked) {  // What follows its check has not begun.
        stopped.insert(stream);
      }
    }
  }
  return suspects;
}

/// The launches of that kernel in the graph.
std::vector<LaunchFacts> nodes_of(const RecentLaunch& launch, const std::string& symbol) {
  std::vector<LaunchFacts> nodes;
  if (const auto graph = launch.graph.lock()) {
    std::ranges::copy_if(graph->launches, std::back_inserter(nodes),
                         [&](const LaunchFacts& node) { return node.kernel->symbol == symbol; });
  }
  return nodes;
}

/// Null if no launch has that name, as for a device function that is linked separately.
const RecentLaunch* find_launch_of(const std::string& symbol, Launches candidates,
                                   const std::vector<RecentLaunch>& launches) {
  // The GPU may have run on before it stopped.
  for (const RecentLaunch& launch : std::views::reverse(launches)) {
    if (launch.has_finished) {
      candidates.push_back(&launch);
    }
  }
  const auto found = std::ranges::find_if(candidates, [&](const RecentLaunch* launch) {
    return launch->facts.kernel->symbol == symbol || !nodes_of(*launch, symbol).empty() ||
           (launch->is_graph && launch->graph.expired() && !launch->has_finished);
  });
  return found != candidates.end() ? *found : nullptr;
}

std::uint64_t distance_between(CUdeviceptr address, AddressRange range) {
  if (address < range.start) {
    return range.start - address;
  }
  return address >= range.end() ? address - range.end() + 1 : 0;
}

struct BadAccess {
  const DumpedThread* thread = nullptr;
  CUdeviceptr address = 0;
  std::optional<AllocationFacts> allocation{};
  std::uint64_t distance = 0;
  /// Whether the launch was given that memory live, and it has been freed since.
  bool was_mapped = false;
};

bool is_mapped_in(const std::vector<AllocationFacts>& allocations, CUdeviceptr address) {
  return std::ranges::any_of(allocations, [&](const AllocationFacts& each) {
    return !each.free_stack && each.memory.holds(address);
  });
}

/// A guard page has a neighbour on each side, so the kernel's own arguments come first.
void choose_allocation(BadAccess& access, const std::vector<AllocationFacts>& arguments,
                       const std::vector<AllocationFacts>& neighbours) {
  for (const auto* const candidates : {&arguments, &neighbours}) {
    const bool has_one = access.allocation.has_value();
    for (const AllocationFacts& each : *candidates) {
      const std::uint64_t distance = distance_between(access.address, each.range);
      // Its free may have come after the launch.
      const bool is_better = distance < access.distance || (distance == 0 && each.free_stack);
      if (is_better && (!has_one || distance == 0)) {
        access.allocation = each;
        access.distance = distance;
      }
    }
  }
}

/// Of the warp's threads, the one whose address is bad and nearest to an allocation.
std::optional<BadAccess> find_bad_access(const DumpedFault& dumped, const FenceState& state,
                                         const std::vector<AllocationFacts>& arguments) {
  constexpr std::uint64_t max_distance = std::uint64_t{4} << 20U;
  const auto bytes = static_cast<unsigned>(dumped.access ? dumped.access->bytes.value_or(4) : 1);
  // The call that waited for the fault may itself have been the free.
  const auto rank = [](const BadAccess& each) { return std::pair(each.was_mapped, each.distance); };
  std::optional<BadAccess> best;
  for (const DumpedThread& thread : dumped.threads) {
    const CUdeviceptr address = thread.address.value_or(0);
    const auto neighbours = state.slots.neighbours_of(address);
    if (!thread.address ||
        (dumped.is_misaligned ? address % bytes == 0 : is_mapped_in(neighbours, address))) {
      continue;
    }
    BadAccess access{&thread, address, std::nullopt, max_distance,
                     !dumped.is_misaligned && is_mapped_in(arguments, address)};
    choose_allocation(access, arguments, neighbours);
    // A register that may have been used for something else since proves little, unless it is
    // close.
    constexpr std::uint64_t max_doubtful_distance = 64 << 10U;
    const bool is_credible = !thread.has_moved_on || access.distance <= max_doubtful_distance;
    if (is_credible && (!best || rank(access) < rank(*best))) {
      best = access;
    }
  }
  return best;
}

/// Every launch of that kernel that may have been running: in the graph, or among the suspects.
std::vector<LaunchFacts> places_of(const RecentLaunch& launch, const std::string& symbol,
                                   const Launches& suspects) {
  if (launch.is_graph) {
    return nodes_of(launch, symbol);
  }
  std::vector<LaunchFacts> places;
  for (const RecentLaunch* const suspect : suspects) {
    if (suspect->facts.kernel == launch.facts.kernel) {
      places.push_back(suspect->facts);
    }
  }
  return places;
}

/// A graph or a group may run one kernel at many places. Nothing if they cannot be told apart.
std::optional<LaunchFacts> choose_node(std::vector<LaunchFacts> nodes,
                                       const std::optional<BadAccess>& access) {
  if (nodes.size() > 1 && access && access->allocation) {
    std::erase_if(nodes, [&](const LaunchFacts& node) {
      return std::ranges::none_of(node.arguments, [&](const AllocationFacts& each) {
        return each.range.start == access->allocation->range.start;
      });
    });
  }
  if (nodes.empty() ||
      std::ranges::count(nodes, nodes[0].stack, &LaunchFacts::stack) != std::ssize(nodes)) {
    return std::nullopt;
  }
  if (nodes.size() > 1) {
    nodes[0].arguments.clear();
  }
  return nodes[0];
}

void add_suspects(KernelFault& fault, const Launches& suspects) {
  constexpr std::size_t max_suspects = 8;
  for (const RecentLaunch* const suspect : suspects) {
    if (const std::string& name = suspect->facts.kernel->name;
        std::ranges::count(fault.kernels, name) == 0) {
      fault.kernels.push_back(name);
    }
  }
  fault.more_kernels = fault.kernels.size() > max_suspects;
  fault.kernels.resize(std::min(fault.kernels.size(), max_suspects));
}

void add_dumped(KernelFault& fault, const DumpedFault& dumped,
                const std::optional<BadAccess>& access) {
  fault.instruction = dumped.instruction;
  fault.block = dumped.block;
  if (dumped.access) {
    fault.access = dumped.access->kind;
    fault.space = dumped.access->space;
    fault.access_bytes = dumped.access->bytes;
  }
  if (access) {
    fault.address = access->address;
  }
  if (!dumped.threads.empty()) {
    fault.thread = (access ? *access->thread : dumped.threads.front()).index;
    fault.is_thread_exact = access || dumped.threads.size() == 1 || dumped.is_assert;
  }
}

void log_allocations(const KernelFault& fault, std::vector<AllocationFacts> allocations,
                     std::optional<CUdeviceptr> address, const FenceLogWriter& log) {
  constexpr std::size_t max_allocations = 8;
  // A freed one is the likeliest.
  std::ranges::partition(allocations, [](const auto& each) { return each.free_stack.has_value(); });
  allocations.resize(std::min(allocations.size(), max_allocations));
  for (const auto& [range, stack, free_stack, memory] : allocations) {
    log.add(FaultAllocation{
        .fault = fault.id,
        .offset = address ? std::optional(static_cast<std::int64_t>(*address - range.start))
                          : std::nullopt,
        .free_stack = free_stack ? log.add_stack(*free_stack) : 0,
        .site = log.site_of(stack, range.bytes)});
  }
}

}  // namespace

void report_fault(KernelFault fault, const std::optional<DumpedFault>& dumped,
                  const std::vector<RecentLaunch>& launches, FenceState& state) {
  auto lock = state.slots.lock();
  const Launches suspects = suspects_among(launches);
  const std::string symbol = dumped ? dumped->kernel : "";
  const RecentLaunch* launch =
      symbol.empty() ? nullptr : find_launch_of(symbol, suspects, launches);
  if (launch != nullptr || (!symbol.empty() && suspects.empty())) {
    fault.kernels = {demangle(symbol)};
  } else {
    add_suspects(fault, suspects);
    launch = suspects.size() == 1 ? suspects.front() : nullptr;
  }
  LaunchFacts facts = launch != nullptr ? launch->facts : LaunchFacts{};
  const auto nodes =
      launch != nullptr ? places_of(*launch, symbol, suspects) : std::vector<LaunchFacts>();
  std::vector<AllocationFacts> arguments = facts.arguments;
  for (const LaunchFacts& node : nodes) {
    std::ranges::copy(node.arguments, std::back_inserter(arguments));
  }
  const auto access = dumped ? find_bad_access(*dumped, state, arguments) : std::nullopt;
  const auto chosen = choose_node(nodes, access);
  const bool has_launch = launch != nullptr && (chosen || nodes.empty() || launch->is_graph);
  facts = chosen.value_or(has_launch ? facts : LaunchFacts{});
  lock.unlock();

  if (dumped) {
    add_dumped(fault, *dumped, access);
  }
  fault.launch_stack = has_launch ? state.log.add_stack(facts.stack) : 0;
  if (access && access->allocation) {
    log_allocations(fault, {*access->allocation}, access->address, state.log);
  } else if (fault.error == CUDA_ERROR_ILLEGAL_ADDRESS && fault.space != MemorySpace::shared &&
             fault.space != MemorySpace::local) {
    log_allocations(fault, facts.arguments, std::nullopt, state.log);
  }
  state.log.add(fault);
}

}  // namespace cufault::shim
