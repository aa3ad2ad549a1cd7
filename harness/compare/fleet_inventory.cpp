#include <algorithm>
#include <filesystem>
#include <utility>

#include <cufault/base/text.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

std::string without_domain(const std::string& name) { return name.substr(0, name.find('.')); }

/// The name that the list has for a host, where only one of the two has a domain.
std::string listed_name(const std::string& host, const NodeList& listed) {
  for (const std::string& name : {host, without_domain(host)}) {
    if (listed.contains(name)) {
      return name;
    }
  }
  // The names that start with "host." sort before "host/".
  const auto first = listed.lower_bound(host + '.');
  const bool is_unique = std::distance(first, listed.lower_bound(host + '/')) == 1;
  return is_unique && host == without_domain(host) ? first->first : host;
}

/// NODE, from the "run-NODE-gpu0.json" that --device all writes. Any other file stands for itself.
std::string node_in_file_name(const std::filesystem::path& path) {
  const std::string name = path.filename();
  const std::size_t start = name.find('-');
  const std::size_t end = name.rfind("-gpu");
  return end != std::string::npos && start + 1 < end ? name.substr(start + 1, end - start - 1)
                                                     : path.string();
}

std::string driver_of(const StoredRecord& record) {
  const std::string library = record.fact("libcuda");
  const std::string module = record.module_version();
  if (library.empty() || module.empty() || library == module) {
    return std::max(library, module);
  }
  return concat(library, " over module ", module);
}

Problem too_few_gpus(std::size_t found, std::size_t gpus) {
  return {ProblemKind::missing_gpu, concat("it has records of ", found, " of its ", gpus, " GPUs")};
}

/// Checks a node against the GPU count in its newest record. Otherwise a GPU that has vanished
/// would still count, through the file that an earlier round left.
void check_count(FleetNode& node) {
  const StoredRecord* newest = nullptr;
  for (const auto& [uuid, gpu] : node.gpus) {
    for (const auto& [format, record] : gpu.records) {
      if (record.devices && (newest == nullptr || record.started > newest->started)) {
        newest = &record;
      }
    }
  }
  const int count = newest == nullptr ? 0 : newest->devices.value_or(0);
  if (std::cmp_less(node.gpus.size(), count)) {
    node.problems.push_back(too_few_gpus(node.gpus.size(), static_cast<std::size_t>(count)));
  }
  for (auto& [uuid, gpu] : node.gpus) {
    for (const auto& [format, record] : gpu.records) {
      if (record.devices && record.devices != count) {
        gpu.problems.push_back(
            {ProblemKind::stale, concat("its record is from a round with ", *record.devices,
                                        " GPUs, and the newest had ", count)});
      }
    }
  }
}

void add_record(Fleet& fleet, const std::string& node_name, StoredRecord record) {
  FleetNode& node = fleet.nodes[node_name];
  if (record.fact("gpu").empty() && record.fact("uuid").empty()) {
    const std::string cause = record.fact("gpu_problem");
    node.problems.push_back({ProblemKind::missing_gpu, concat("a run found no usable GPU",
                                                              cause.empty() ? "" : ": ", cause)});
    return;
  }
  const std::string uuid = record.fact("uuid");
  FleetGpu& gpu = node.gpus.try_emplace(uuid, FleetGpu{node_name, uuid}).first->second;
  const auto [place, is_first] = gpu.records.try_emplace(record.format);
  StoredRecord& stored = place->second;
  if (!is_first) {
    gpu.problems.push_back(
        {ProblemKind::duplicate, concat("'", stored.path, "' and '", record.path,
                                        "' are of the same GPU, and only the newer is judged")});
  }
  if (is_first || record.started > stored.started) {
    stored = std::move(record);
  }
  const StoredRecord& first = gpu.records.begin()->second;
  gpu.model = first.fact("gpu");
  gpu.driver = driver_of(first);
}

}  // namespace

Fleet take_inventory(FleetRecords records, const NodeList& listed) {
  Fleet fleet;
  for (StoredRecord& record : records.records) {
    const std::string host = record.fact("host");
    const std::string node = host.empty() ? record.path : listed_name(host, listed);
    add_record(fleet, node, std::move(record));
  }
  for (auto& [name, node] : fleet.nodes) {
    check_count(node);
  }
  for (const auto& [path, message] : records.unread) {
    fleet.nodes[listed_name(node_in_file_name(path), listed)].problems.push_back(
        {ProblemKind::unreadable, message});
  }
  return fleet;
}

std::map<std::string, Gpus> gpus_by_uuid(Fleet& fleet) {
  std::map<std::string, Gpus> by_uuid;
  for (FleetGpu& gpu : gpus_of(fleet)) {
    by_uuid[gpu.uuid].push_back(&gpu);
  }
  return by_uuid;
}

void check_node_list(Fleet& fleet, const NodeList& listed) {
  std::vector<std::string> unlisted;
  for (const auto& [name, node] : fleet.nodes) {
    if (!listed.contains(name) && !node.gpus.empty()) {
      unlisted.push_back(name);
    }
  }
  if (!unlisted.empty()) {
    fleet.warnings.push_back("there are records of nodes that --nodes does not list: " +
                             first_few(unlisted));
  }
  for (const auto& [name, gpus] : listed) {
    const auto [place, is_new] = fleet.nodes.try_emplace(name);
    FleetNode& node = place->second;
    if (is_new) {
      node.problems.push_back({ProblemKind::missing_node, "it is listed, but has no record"});
    } else if (!node.gpus.empty() && node.gpus.size() < gpus) {
      // A node with no GPU at all already has a problem that says why.
      node.problems.push_back(too_few_gpus(node.gpus.size(), gpus));
    }
  }
}

}  // namespace cufault
