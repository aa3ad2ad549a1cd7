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

Problem too_few(std::size_t found, std::size_t gpus) {
  return {ProblemKind::missing_gpu, concat("it has records of ", found, " of its ", gpus, " GPUs")};
}

/// Holds a node to the count of GPUs in its newest record. A GPU that has vanished since an earlier
/// round would otherwise live on in the file that the round left.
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
    node.problems.push_back(too_few(node.gpus.size(), static_cast<std::size_t>(count)));
  }
  for (auto& [uuid, gpu] : node.gpus) {
    for (const auto& [format, record] : gpu.records) {
      if (record.devices && record.devices != count) {
        gpu.problems.push_back(
            {ProblemKind::stale, concat("it is of a round with ", *record.devices,
                                        " GPUs, and the newest had ", count)});
      }
    }
  }
}

void file_under(FleetNode& node, StoredRecord record) {
  if (record.fact("gpu").empty() && record.fact("uuid").empty()) {
    const std::string cause = record.fact("gpu_problem");
    node.problems.push_back({ProblemKind::missing_gpu, concat("a run found no usable GPU",
                                                              cause.empty() ? "" : ": ", cause)});
    return;
  }
  FleetGpu& gpu = node.gpus[record.fact("uuid")];
  const auto [place, is_first] = gpu.records.try_emplace(record.format);
  StoredRecord& kept = place->second;
  if (!is_first) {
    gpu.problems.push_back(
        {ProblemKind::duplicate, concat("'", kept.path, "' and '", record.path,
                                        "' are both of it, and only the newer is judged")});
  }
  if (is_first || record.started > kept.started) {
    kept = std::move(record);
  }
  const StoredRecord& telling = gpu.records.begin()->second;
  gpu.model = telling.fact("gpu");
  gpu.driver = driver_of(telling);
}

/// As after a node was renamed, or a card was moved, and the old record stayed.
void warn_of_shared_gpus(Fleet& fleet) {
  std::map<std::string_view, std::string_view> first_node;
  std::vector<std::string> shared;
  for (const auto& [name, node] : fleet.nodes) {
    for (const auto& [uuid, gpu] : node.gpus) {
      const auto [place, is_first] = first_node.try_emplace(uuid, name);
      if (!is_first && !uuid.empty()) {
        shared.push_back(concat(uuid, " (", place->second, " and ", name, ')'));
      }
    }
  }
  if (!shared.empty()) {
    fleet.warnings.push_back("a GPU has records on two nodes, and is counted on both: " +
                             first_few(shared));
  }
}

}  // namespace

Fleet take_roster(FleetRecords records, const NodeList& listed) {
  const NodeNames names(listed);
  Fleet fleet;
  for (StoredRecord& record : records.records) {
    const std::string host = record.fact("host");
    FleetNode& node = fleet.nodes[host.empty() ? record.path : names.of(host)];
    file_under(node, std::move(record));
  }
  for (auto& [name, node] : fleet.nodes) {
    check_count(node);
  }
  warn_of_shared_gpus(fleet);
  for (const auto& [path, message] : records.unread) {
    fleet.nodes[names.of(node_in_file_name(path))].problems.push_back(
        {ProblemKind::unreadable, message});
  }
  return fleet;
}

void call_roll(Fleet& fleet, const NodeList& listed) {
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
    } else if (!node.gpus.empty() && node.gpus.size() < gpus) {  // With none, it has said why.
      node.problems.push_back(too_few(node.gpus.size(), gpus));
    }
  }
}

}  // namespace cufault
