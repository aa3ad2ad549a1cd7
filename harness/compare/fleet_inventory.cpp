#include <algorithm>
#include <filesystem>
#include <utility>

#include <cufault/base/text.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

std::string without_domain(const std::string& name) { return name.substr(0, name.find('.')); }

/// Gives a host the name that the list has for it, where only one of them has a domain.
class NodeNames {
 public:
  explicit NodeNames(const NodeList& listed) : listed_(&listed) {
    for (const auto& [name, gpus] : listed) {
      in_full_.emplace(without_domain(name), name);
    }
  }

  [[nodiscard]] std::string of(const std::string& host) const {
    if (listed_->contains(host)) {
      return host;
    }
    if (listed_->contains(without_domain(host))) {
      return without_domain(host);
    }
    return in_full_.count(host) == 1 ? in_full_.find(host)->second : host;
  }

 private:
  const NodeList* listed_;
  std::multimap<std::string, std::string> in_full_;
};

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

void add_record(FleetNode& node, StoredRecord record) {
  if (record.fact("gpu").empty() && record.fact("uuid").empty()) {
    const std::string cause = record.fact("gpu_problem");
    node.problems.push_back({ProblemKind::missing_gpu, concat("a run found no usable GPU",
                                                              cause.empty() ? "" : ": ", cause)});
    return;
  }
  FleetGpu& gpu = node.gpus[record.fact("uuid")];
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
  const NodeNames names(listed);
  Fleet fleet;
  for (StoredRecord& record : records.records) {
    const std::string host = record.fact("host");
    FleetNode& node = fleet.nodes[host.empty() ? record.path : names.of(host)];
    add_record(node, std::move(record));
  }
  for (auto& [name, node] : fleet.nodes) {
    check_count(node);
  }
  for (const auto& [path, message] : records.unread) {
    fleet.nodes[names.of(node_in_file_name(path))].problems.push_back(
        {ProblemKind::unreadable, message});
  }
  return fleet;
}

void find_shared_uuids(Fleet& fleet) {
  std::map<std::string, std::vector<std::string>> nodes_by_uuid;
  for (const auto& [name, node] : fleet.nodes) {
    for (const auto& [uuid, gpu] : node.gpus) {
      nodes_by_uuid[uuid].push_back(name);
    }
  }
  for (const auto& [uuid, names] : nodes_by_uuid) {
    if (!uuid.empty() && names.size() > 1) {
      const Problem shared{ProblemKind::duplicate,
                           concat(uuid, " has records on several nodes: ", first_few(names))};
      for (const std::string& name : names) {
        fleet.nodes.at(name).gpus.at(uuid).problems.push_back(shared);
      }
    }
  }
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
    } else if (!node.gpus.empty() &&
               node.gpus.size() < gpus) {  // With none, it already has a problem.
      node.problems.push_back(too_few_gpus(node.gpus.size(), gpus));
    }
  }
}

}  // namespace cufault
