#include <cufault/base/number.hpp>
#include <cufault/compare/read_record.hpp>
#include <cufault/compare/read_sweep.hpp>

#include "json_reading.hpp"
#include "record_input.hpp"

namespace cufault {
namespace {

template <class T>
T parsed_or_reject(const JsonView& text, const std::optional<T>& value) {
  if (!value) {
    text.reject("has a value that this cufault does not know");
  }
  return *value;
}

template <NamedEnum Enum>
Enum stored_enum(const JsonView& name) {
  return parsed_or_reject(name, from_name<Enum>(name.text()));
}

std::set<CallKind> stored_calls(const JsonView& names) {
  const std::vector<CallKind> calls = names.map(stored_enum<CallKind>);
  return {calls.begin(), calls.end()};
}

std::uint64_t stored_size(const JsonView& number) {
  return parsed_or_reject(number, parse_number<std::uint64_t>(number.scalar()));
}

Frame stored_frame(const JsonView& frame) {
  return {.module = frame["module"].text_or_empty(),
          .offset = frame["offset"].if_present(stored_size).value_or(0),
          .function = frame["function"].text_or_empty(),
          .file = frame["file"].text_or_empty(),
          .line = frame["line"].if_present(&JsonView::integer).value_or(0)};
}

ProgramEnd stored_end(const JsonView& program) {
  const JsonView code = program[program["signal"].present() ? "signal" : "status"];
  return {.ending = stored_enum<ProcessStatus>(program["ending"]),
          .code = code.if_present(&JsonView::integer).value_or(0),
          .seconds = program["seconds"].number(),
          .output = program["output"].text_or_empty(),
          .errors = program["errors"].text_or_empty(),
          .hung_threads = program["hung_threads"].map([](const JsonView& thread) {
            return CallSite{.function = thread["last_call"].text_or_empty(),
                            .stack = thread["stack"].map(stored_frame)};
          })};
}

CallSite stored_call_site(const JsonView& site) {
  return {.id = parsed_or_reject(site["id"], parse_site_id(site["id"].text())),
          .kind = stored_enum<CallKind>(site["call"]),
          .function = site["function"].text(),
          .kernel = site["kernel"].text_or_empty(),
          .bytes = site["bytes"].if_present(stored_size),
          .stack = site["stack"].map(stored_frame)};
}

SiteResult stored_site(const JsonView& site) {
  // Not one initialiser: if a later part throws, GCC 12 destroys a nested one twice.
  SiteResult result;
  result.site = stored_call_site(site);
  result.rule.text = site["rule"].text();
  result.rule.error = site["code"].integer();
  result.outcome = stored_enum<SiteClass>(site["class"]);
  result.end = stored_end(site["program"]);
  result.reason = site["reason"].text();
  result.replay = site["replay"].text();
  result.gpu_hang = site["gpu_hang"].text_or_empty();
  return result;
}

SweepRecord stored_sweep(const JsonView& root) {
  if (root["format"].text_or_empty() != "cufault-sweep") {
    throw std::runtime_error("it is not a record of cufault sweep");
  }
  if (root["version"].integer() != 1) {
    root["version"].reject("is not 1: upgrade cufault");
  }
  SweepRecord record;
  record.command = root["command"].map(&JsonView::text);
  const JsonView environment = root["environment"];
  record.gpu.facts.name = environment["gpu"].text_or_empty();
  record.machine.driver = environment["driver"].if_present(&JsonView::text);
  for (const std::string& name : environment["cuda_settings"].member_names()) {
    record.machine.cuda_settings.kept[name] = environment["cuda_settings"][name].text();
  }
  const JsonView options = root["options"];
  record.policy = {
      .calls = stored_calls(options["calls"]),
      .refused = stored_calls(options["refuse"]),
      .check = options["check"].if_present(&JsonView::text),
      .isolates_files = options["isolation"].if_present(&JsonView::flag).value_or(false)};
  const JsonView selection = root["selection"];
  record.selection = {.sites = selection["sites"].map(&JsonView::text),
                      .except = selection["except"].map(&JsonView::text),
                      .shard = selection["shard"].if_present([](const JsonView& shard) {
                        return parsed_or_reject(shard, parse_shard(shard.text()));
                      })};
  record.program_files = root["program_files"].map(
      [](const JsonView& file) { return ProgramFile{file["path"].text(), file["digest"].text()}; });
  record.results = root["sites"].required().map(stored_site);
  return record;
}

}  // namespace

SweepRecord read_sweep(const std::string& path) {
  return with_file_name(path, [&] {
    RecordInput input(path);
    const nlohmann::json document = parse_json([&] { return input.next(); }, {});
    return stored_sweep(JsonView(document));
  });
}

}  // namespace cufault
