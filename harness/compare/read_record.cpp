#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <stdexcept>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/compare/read_record.hpp>
#include <cufault/system/input_file.hpp>

#include "gzip.hpp"
#include "read_results.hpp"

namespace cufault {
namespace {

constexpr std::size_t max_record_mebibytes = 256;
constexpr int newest_version = 1;

/// Most of a record. No member that is read, at any depth, has one of these names.
constexpr auto unused_members = std::to_array<std::string_view>(
    {"attempts", "matrix", "mistake", "remedy", "rerun", "risk", "seconds", "detected", "code",
     "basis", "masked", "observed_on", "observed_with", "file", "line", "kernel", "block", "thread",
     "samples_by_process"});

std::string read_decompressed(const std::string& path) {
  if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
    InputFile file(path);
    if (const auto compression = compression_of(file); compression && compression != "gzip") {
      throw std::runtime_error(concat("it is compressed with ", *compression, ": unpack it first"));
    }
  }
  std::string bytes = read_text(path, max_record_mebibytes);
  return is_gzip(bytes) ? gunzip(bytes, max_record_mebibytes) : std::move(bytes);
}

Format format_of(const nlohmann::json& document, const std::string& path) {
  const JsonView record(document);
  const bool has_format = document.contains("format") && document["format"].is_string();
  const std::string name = has_format ? record["format"].text().substr(0, 80) : "";
  const auto format = from_name<Format>(name);
  if (!format) {
    const std::string cause =
        concat("it is not a record of cufault run or bench: ",
               has_format ? concat("its format is '", name, "'") : "it has no format");
    if (name == "cufault-diff" || name == "cufault-fleet" ||
        (!has_format && document.contains("accepted"))) {
      throw NotARecord(path, cause);
    }
    throw std::runtime_error(cause);
  }
  const int version = record["version"].integer();
  if (version > newest_version) {
    throw std::runtime_error(concat("it is version ", version, " of ", name,
                                    ", and this cufault reads only up to ", newest_version,
                                    ": upgrade cufault"));
  }
  if (version < 1) {
    record["version"].reject("is below 1");
  }
  return *format;
}

Time time_of(const JsonView& text) {
  std::string stamp = text.text();
  std::ranges::replace(stamp, ' ', 'T');  // RFC 3339 allows either.
  std::tm parts{};
  const char* const rest = strptime(stamp.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts);
  const auto day = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (rest != stamp.c_str() + stamp.size() || !day.ok()) {
    text.reject("is not a time such as 2026-01-31T23:59:59Z");
  }
  const long offset = parts.tm_gmtoff;  // Which timegm() clears.
  return Time(std::chrono::seconds(timegm(&parts) - offset));
}

StoredSelection selection_of(const JsonView& selection) {
  StoredSelection stored;
  stored.globs = selection["globs"].texts();
  stored.detectors = selection["detectors"].texts();
  stored.variants = selection["variants"].texts();
  stored.max_risk = selection["max_risk"].text_or_empty();
  if (selection["shard"].present()) {
    stored.shard = parse_shard(selection["shard"].text());
    if (!stored.shard) {
      selection["shard"].reject("is not K/N");
    }
  }
  return stored;
}

void read_environment(const JsonView& environment, StoredRecord& record) {
  environment.require();
  for (const char* const name : fact_names) {
    if (environment[name].present()) {
      record.facts[name] = environment[name].scalar();
    }
  }
  if (environment["devices"].present()) {
    record.devices = environment["devices"].integer();
  }
  const JsonView settings = environment["cuda_settings"];
  for (const std::string& name : settings.member_names()) {
    if (name.starts_with("CUDA_")) {
      record.facts[name] = redact_cuda_variable(name, settings[name].text());
    }
  }
  const JsonView suites = environment["suites"];
  for (const JsonView& suite : suites.elements()) {
    record.suites[suite["name"].text()] = {suite["path"].text_or_empty(),
                                           suite["build"].text_or_empty()};
  }
}

Xids xids_of(const JsonView& xids) {
  Xids stored{from_name<XidSource>(xids["source"].text_or_empty()).value_or(XidSource::unknown)};
  const JsonView seen = xids["seen"];
  for (const JsonView& each : seen.elements()) {
    stored.seen.push_back(
        {each["xid"].integer(), each["count"].integer(), each["expected"].flag()});
  }
  return stored;
}

void read_budget(const JsonView& gate, StoredRecord& record) {
  if (!gate.present()) {
    return;
  }
  const std::string variant = gate["variant"].text();
  record.facts["budget"] = concat(gate["max_overhead_percent"].number(), "% for ", variant);
  const JsonView judged = gate["judged"];
  for (const JsonView& each : judged.elements()) {
    if (const std::string verdict = each["verdict"].text(); verdict != "within") {
      record.overheads_not_within_budget[{each["suite"].text(), each["benchmark"].text(),
                                          concat(each["mode"].text(), '/', variant)}] =
          verdict != "too_noisy";
    }
  }
}

void read_summary(const JsonView& summary, StoredRecord& record) {
  if (!summary.present()) {
    return;
  }
  record.exit_code = summary["exit_code"].integer();
  record.reason = summary["reason"].text_or_empty();
  // Such a run reached its end, but with cases that the harness could not judge.
  record.complete = record.complete && record.exit_code != exit_code::unhealthy;
  const int planned = summary["planned"].present() ? summary["planned"].integer() : 0;
  if (record.complete && std::ssize(*record.results) < planned) {
    record.complete = false;
    record.reason = concat("It has ", record.results->size(), " of ", planned, " planned results.");
  }
}

StoredRecord record_of(const nlohmann::json& document, const std::string& path) {
  StoredRecord record;
  record.path = path;
  record.format = format_of(document, path);
  const JsonView root(document);
  record.complete = root["complete"].flag();
  if (root["started"].present()) {
    record.started = time_of(root["started"]);
  }
  record.selection = selection_of(root["selection"]);
  read_environment(root["environment"], record);
  record.xids = xids_of(root["xids"]);
  root["results"].require();
  if (record.format == Format::run) {
    record.results = std::make_shared<StoredResults>(read_cases(root));
  } else {
    record.timings = read_timings(root);
    record.results = std::make_shared<StoredResults>(read_benchmarks(root));
    read_budget(root["gate"], record);
  }
  if (const JsonView options = root["options"]; options["max_skips"].present()) {
    record.max_skips = options["max_skips"].integer();
  }
  read_summary(root["summary"], record);
  return record;
}

}  // namespace

StoredRecord read_record(const std::string& path) {
  return naming_file(
      path, [&] { return record_of(parse_json(read_decompressed(path), unused_members), path); });
}

}  // namespace cufault
