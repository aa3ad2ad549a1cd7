#include <cufault/compare/fleet.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/json_writing.hpp>
#include <cufault/record/timestamp.hpp>

namespace cufault {
namespace {

Json value_change_json(const ValueChange& value) {
  return {{"name", value.name}, {"old", or_null(value.before)}, {"new", or_null(value.after)}};
}

Json change_json(const Change& change) {
  const ResultKey key = change.key.value_or(ResultKey{});
  return {{"kind", name_of(change.kind)},
          {"heading", heading_of(change.kind)},
          {"regression", is_regression(change.kind)},
          {"title", title_of(change)},
          {"suite", text_or_null(key.suite)},
          {"case", text_or_null(key.name)},
          {"detector", text_or_null(key.detector)},
          {"old", change.before},
          {"new", change.after},
          {"values", array_of(change.values, value_change_json)},
          {"software", text_or_null(change.software)},
          {"rerun", text_or_null(change.rerun)},
          {"accepted", or_null(change.accepted)}};
}

Json side_json(const StoredRecord& record) {
  return {{"path", record.path},
          {"started", record.started ? Json(utc_timestamp(*record.started)) : Json()},
          {"complete", record.complete},
          {"host", text_or_null(record.fact("host"))},
          {"gpu", text_or_null(record.fact("gpu"))}};
}

Json fact_json(const FactChange& fact) {
  return {
      {"name", fact.name}, {"old", text_or_null(fact.before)}, {"new", text_or_null(fact.after)}};
}

Json difference_json(const TraceDifference& difference) {
  return {{"operation", difference.operation},
          {"side", difference.is_in_after ? "new" : "old"},
          {"inputs_equal", difference.were_inputs_equal},
          {"other_kernel", difference.is_other_kernel},
          {"reaches_host", difference.reaches_host},
          {"finding", finding_json(difference.finding)}};
}

Json trace_diff_json(const TraceDiff& diff) {
  return {{"operations", diff.operations},
          {"timeline", diff.timeline},
          {"difference", diff.difference ? difference_json(*diff.difference) : Json()}};
}

Json problem_json(const Problem& problem) {
  return {{"kind", name_of(problem.kind)}, {"text", problem.text}, {"cases", problem.cases}};
}

Json gpu_json(const FleetGpu& gpu) {
  return {{"uuid", gpu.uuid},
          {"model", gpu.model},
          {"driver", text_or_null(gpu.driver)},
          {"group", text_or_null(gpu.group)},
          {"ok", gpu.ok()},
          {"records", array_of(gpu.records, [](const auto& each) { return each.second.path; })},
          {"problems", array_of(gpu.problems, problem_json)}};
}

Json node_json(const std::pair<const std::string, FleetNode>& entry) {
  const auto& [name, node] = entry;
  return {{"name", name},
          {"ok", node.ok()},
          {"problems", array_of(node.problems, problem_json)},
          {"gpus", array_of(std::views::values(node.gpus), gpu_json)}};
}

Json group_json(const Group& group) {
  return {{"label", group.label},
          {"model", group.model},
          {"selection", group.selection},
          {"gpus", group.gpus},
          {"usual", group.usual},
          {"compared_with", text_or_null(group.compared_with)},
          {"differences", array_of(group.differences, change_json)}};
}

Json shared_json(const SharedChange& shared) {
  return {{"gpus", shared.gpus}, {"nodes", shared.nodes}, {"change", change_json(shared.change)}};
}

}  // namespace

std::string diff_json(const Diff& diff) {
  return dump({{"format", "cufault-diff"},
               {"version", 1},
               {"verdict", name_of(diff.verdict)},
               {"headline", diff.headline},
               {"exit_code", diff.exit_code},
               {"compares", name_of(diff.after.format)},
               {"old", side_json(diff.before)},
               {"new", side_json(diff.after)},
               {"compared", diff.compared},
               {"left_out", diff.left_out},
               {"known_bugs", diff.known_bugs},
               {"environment", array_of(diff.environment, fact_json)},
               {"warnings", diff.warnings},
               {"changes", array_of(diff.changes, change_json)},
               {"trace", diff.trace ? trace_diff_json(*diff.trace) : Json()}});
}

std::string fleet_json(const Fleet& fleet) {
  const auto nodes = std::views::values(fleet.nodes);
  const char* const verdict = fleet.exit_code == exit_code::ok ? "ok" : "not_ok";
  return dump({{"format", "cufault-fleet"},
               {"version", 1},
               {"verdict", nodes.empty() ? "empty" : verdict},
               {"headline", fleet.headline},
               {"exit_code", fleet.exit_code},
               {"summary",
                {{"nodes", nodes.size()},
                 {"bad_nodes", std::ranges::count(nodes, false, &FleetNode::ok)},
                 {"gpus", std::ranges::distance(gpus_of(fleet))},
                 {"bad_gpus", std::ranges::count(gpus_of(fleet), false, &FleetGpu::ok)},
                 {"known_bugs", fleet.known_bugs}}},
               {"warnings", fleet.warnings},
               {"groups", array_of(fleet.groups, group_json)},
               {"changes", array_of(fleet.changes, shared_json)},
               {"nodes", array_of(fleet.nodes, node_json)}});
}

}  // namespace cufault
