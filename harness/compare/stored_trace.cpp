#include "stored_trace.hpp"

#include <algorithm>

#include <cufault/compare/read_record.hpp>

namespace cufault {
namespace {

std::uint64_t id_in(const JsonView& text) {
  const auto id = parse_site_id(text.text());
  if (!id) {
    text.reject("is not 16 hexadecimal digits");
  }
  return *id;
}

std::uint32_t count_in(const JsonView& number) {
  if (number.integer() < 0) {
    number.reject("is negative");
  }
  return static_cast<std::uint32_t>(number.integer());
}

Frame frame_of(const JsonView& frame) {
  const double offset = frame["offset"].if_present(&JsonView::number).value_or(0);
  return {.module = frame["module"].text_or_empty(),
          .offset = static_cast<std::uint64_t>(std::clamp(offset, 0.0, 0x1p63)),
          .function = frame["function"].text_or_empty(),
          .file = frame["file"].text_or_empty(),
          .line = frame["line"].if_present(&JsonView::integer).value_or(0)};
}

TraceSite site_of(const JsonView& site) {
  return {.number = count_in(site["number"]),
          .kind = from_name<OperationKind>(site["kind"].text()).value_or(OperationKind::launch),
          .library = site["library"].text_or_empty(),
          .site = {.id = id_in(site["id"]),
                   .function = site["function"].text_or_empty(),
                   .kernel = site["kernel"].text_or_empty(),
                   .stack = site["stack"].map(frame_of)}};
}

}  // namespace

void read_trace(const JsonView& root, KeptTrace& kept) {
  for (const TraceSite& site : root["sites"].required().map(site_of)) {
    kept.trace.add_site(site);
  }
  for (const auto& [number, summary] : kept.trace.summaries()) {
    if (!kept.trace.sites().contains(number)) {
      root["sites"].reject(concat("lacks the number ", number));
    }
  }
  if (const double planned = root["summary"]["planned"].number();
      planned != static_cast<double>(kept.trace.operations())) {
    root["operations"].reject(
        concat("has ", kept.trace.operations(), " elements, and not as many as the summary says"));
  }
  kept.runs = root["runs"].integer();
  if (const JsonView varying = root["first_varying"]; varying.present()) {
    kept.first_varying = count_in(varying["operation"]);
    kept.variation = varying["text"].text();
  }
  const JsonView noise = root["noise"];
  for (const std::uint64_t id : noise["workspaces"].map(id_in)) {
    kept.noise.workspaces.insert(id);
  }
  for (const std::uint64_t id : noise["reordered"].map(id_in)) {
    kept.noise.reordered_sites.insert(id);
  }
  for (const JsonView& each : noise["unordered"].elements()) {
    kept.noise.unordered.emplace(id_in(each["site"]), id_in(each["allocation"]));
  }
  for (const JsonView& each : noise["varying"].elements()) {
    kept.noise.varying[{id_in(each["site"]), id_in(each["allocation"])}] = 0;
  }
}

std::shared_ptr<const KeptTrace> trace_of(const StoredRecord& record) {
  auto trace = record.trace ? record.trace : read_record(record.path).trace;
  if (!trace) {
    throw UnusableFile(record.path, "it changed while it was being read");
  }
  return trace;
}

ResultChanges compare_trace_records(const StoredRecord& before, const StoredRecord& after) {
  const auto old_trace = trace_of(before);
  const auto new_trace = trace_of(after);
  ResultChanges found;
  found.compared = found.passed =
      std::min(old_trace->trace.operations(), new_trace->trace.operations());
  const TraceDiff& diff = found.trace.emplace(diff_traces(*old_trace, *new_trace));
  if (const auto& difference = diff.difference) {
    found.changes.push_back({ChangeKind::value, ResultKey{.name = difference->name},
                             difference->before, difference->after});
  } else if (!diff.inconclusive.empty()) {
    found.changes.push_back({ChangeKind::inconclusive, {}, "", diff.inconclusive});
  }
  return found;
}

}  // namespace cufault
