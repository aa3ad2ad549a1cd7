#include "events/event_json.hpp"

#include <array>
#include <ctime>

#include <nlohmann/json.hpp>

#include <cufault/base/message.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>

namespace cufault::recovery {
namespace {

constexpr const char* whole_seconds = "%Y-%m-%dT%H:%M:%S.";

/// Uses the level names that log shippers know.
std::string_view level_of(const Event& event) {
  switch (event.kind) {
    case EventKind::snapshot:
    case EventKind::core_dump:
    case EventKind::recovered:
    case EventKind::worker_ready:
    case EventKind::breaker_closed: return "info";
    case EventKind::snapshot_failed:
    case EventKind::probe_failed: return "warning";
    default: break;
  }
  return event.failure && event.failure->error_class == ErrorClass::transient ? "warning" : "error";
}

template <class T>
void put(Json& json, const char* key, const std::optional<T>& value) {
  if (value) {
    json[key] = *value;
  }
}

template <class T>
std::optional<T> optional_at(const Json& json, const char* key) {
  return json.contains(key) ? std::optional(json.at(key).get<T>()) : std::nullopt;
}

template <NamedEnum Enum>
Enum enum_at(const Json& json, const char* key) {
  const auto name = json.at(key).get<std::string>();
  if (const auto value = from_name<Enum>(name)) {
    return *value;
  }
  throw ProtocolError(concat("an event has the unknown ", key, " '", one_line(name), "'"));
}

Time time_in(const Json& json) {
  const auto text = json.at("time").get<std::string>();
  std::tm parts{};
  const char* const rest = strptime(text.c_str(), whole_seconds, &parts);
  const auto fraction =
      parse_number<unsigned>(std::string_view(rest == nullptr ? "" : rest).substr(0, 6));
  const Time time(std::chrono::seconds(timegm(&parts)) + Time::duration(fraction.value_or(0)));
  if (timestamp(time) != text) {
    throw ProtocolError(concat("an event has the bad time '", one_line(text), "'"));
  }
  return time;
}

Failure failure_in(const Json& json) {
  const auto code = json.at("code").get<int>();
  if (code < 0 || code > cudaErrorApiFailureBase) {
    throw ProtocolError(concat("an event has the bad code ", code));
  }
  Failure failure{.code = static_cast<cudaError_t>(code),
                  .error_class = enum_at<ErrorClass>(json, "class"),
                  .operation = json.at("operation"),
                  .file = json.at("file"),
                  .line = json.at("line"),
                  .stream = optional_at<std::uint64_t>(json, "stream"),
                  .device = optional_at<int>(json, "device"),
                  .thread = json.at("thread"),
                  .time = time_in(json),
                  .detail = json.at("detail"),
                  .more_in_flight = json.at("more_in_flight")};
  for (const Json& operation : json.at("in_flight")) {
    failure.in_flight.push_back({.name = operation.at("name"),
                                 .file = operation.at("file"),
                                 .line = operation.at("line"),
                                 .stream = operation.at("stream"),
                                 .time = time_in(operation),
                                 .in_flight = operation.at("in_flight")});
  }
  return failure;
}

}  // namespace

std::string timestamp(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t count = seconds.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&count, &parts);
  std::array<char, 32> date{};
  const std::size_t length = std::strftime(date.data(), date.size(), whole_seconds, &parts);
  // Not through a stream, whose locale may group digits.
  const std::string fraction = std::to_string(1'000'000 + (time - seconds).count()).substr(1);
  return std::string(date.data(), length) + fraction + "Z";
}

std::string file_timestamp(Time time) {
  std::string text = timestamp(time);
  std::erase_if(text, [](char letter) { return letter == '-' || letter == ':'; });
  return text;
}

Json json_of(const std::vector<Operation>& operations) {
  Json array = Json::array();
  for (const Operation& operation : operations) {
    array.push_back({{"name", operation.name},
                     {"file", operation.file},
                     {"line", operation.line},
                     {"stream", operation.stream},
                     {"time", timestamp(operation.time)},
                     {"in_flight", operation.in_flight}});
  }
  return array;
}

Json json_of(const Failure& failure) {
  Json json;
  json["error"] = error_name(failure.code);
  json["code"] = static_cast<int>(failure.code);
  json["class"] = name_of(failure.error_class);
  json["operation"] = failure.operation;
  json["file"] = failure.file;
  json["line"] = failure.line;
  put(json, "stream", failure.stream);
  put(json, "device", failure.device);
  json["thread"] = failure.thread;
  json["time"] = timestamp(failure.time);
  json["detail"] = failure.detail;
  json["in_flight"] = json_of(failure.in_flight);
  json["more_in_flight"] = failure.more_in_flight;
  return json;
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string to_json(const Event& event) {
  Json json;
  json["time"] = timestamp(event.time);
  json["level"] = level_of(event);
  json["kind"] = name_of(event.kind);
  json["message"] = event.message;
  json["pid"] = event.process;
  put(json, "batch", event.batch);
  if (event.tier) {
    json["tier"] = name_of(*event.tier);
  }
  if (event.duration) {
    json["seconds"] = event.duration->count();
  }
  if (!event.path.empty()) {
    json["path"] = event.path;
  }
  if (event.failure) {
    json["cuda"] = json_of(*event.failure);
  }
  json["format"] = "cufault-event";
  json["version"] = 1;
  return json_text(json, -1);
}

Event parse_event(std::string_view text) try {
  const Json json = Json::parse(text);
  Event event{.kind = enum_at<EventKind>(json, "kind"),
              .message = json.at("message"),
              .time = time_in(json),
              .process = json.at("pid"),
              .batch = optional_at<std::uint64_t>(json, "batch"),
              .path = json.value("path", "")};
  if (json.contains("cuda")) {
    event.failure = failure_in(json.at("cuda"));
  }
  if (json.contains("tier")) {
    event.tier = enum_at<Tier>(json, "tier");
  }
  if (const auto seconds = optional_at<double>(json, "seconds")) {
    event.duration = Seconds(*seconds);
  }
  return event;
} catch (const Json::exception& error) {
  throw ProtocolError(concat("an event cannot be read: ", one_line(error.what())));
}

}  // namespace cufault::recovery
