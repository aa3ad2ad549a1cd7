#include <span>

#include <cufault/errors/error_codes.hpp>
#include <cufault/launcher/program_json.hpp>
#include <cufault/record/json_parts.hpp>
#include <cufault/record/timestamp.hpp>

namespace cufault {
namespace {

Json frame_json(const Frame& frame) {
  return {{"function", text_or_null(frame.function)},
          {"file", text_or_null(frame.file)},
          {"line", frame.line == 0 ? Json() : Json(frame.line)},
          {"module", text_or_null(frame.module)},
          {"offset", frame.module.empty() ? Json() : Json(frame.offset)}};
}

Json with_place(Json object, const CallSite& site) {
  constexpr std::size_t max_frames_kept = 24;
  const Frame* const source = source_frame(site);
  object["source"] =
      source == nullptr ? Json() : Json{{"file", source->file}, {"line", source->line}};
  object["stack"] = array_of(
      std::span(site.stack).first(std::min(site.stack.size(), max_frames_kept)), frame_json);
  return object;
}

Json firings_json(const InjectRecord& record, std::size_t index) {
  const Rule& rule = record.rules[index];
  const auto [matched, fired] = record.run.log.counters.rules.at(index);
  Json object = rule_json(rule);
  object.update({{"call", name_of(rule.kind)},
                 {"effect", name_of(rule.effect)},
                 {"matched", matched},
                 {"fired", fired},
                 {"firings", Json::array()}});
  for (const Firing& firing : record.run.log.firings) {
    if (firing.rule == index) {
      Json each{{"ordinal", firing.ordinal},
                {"process", firing.process},
                {"damaged_byte", or_null(firing.damaged_byte)}};
      each.update(site_json(firing.site));
      object["firings"].push_back(std::move(each));
    }
  }
  return object;
}

Json fault_json(const KernelFault& fault) {
  Json object;
  add_error(object, fault.error);
  object.update({{"function", text_or_null(fault.function)},
                 {"kernels", array_of(fault.kernels, text_or_null)},
                 {"more_kernels", fault.more_kernels}});
  return with_place(std::move(object), fault.site);
}

Json slack_json(const SlackWrite& write) {
  return with_place({{"bytes", or_null(write.site.bytes)},
                     {"offset", write.offset},
                     {"changed", write.changed},
                     {"kernel", text_or_null(write.kernel)}},
                    write.site);
}

Json leak_json(const Leak& leak) {
  return with_place({{"count", leak.count}, {"bytes", leak.bytes}}, leak.site);
}

}  // namespace

Json site_json(const CallSite& site) {
  return with_place({{"id", site_id_text(site.id)},
                     {"call", name_of(site.kind)},
                     {"function", site.function},
                     {"kernel", text_or_null(site.kernel)},
                     {"bytes", or_null(site.bytes)}},
                    site);
}

Json end_json(const ProgramEnd& end) {
  return {{"ending", name_of(end.ending)},
          {"status", end.ending == ProgramEnding::exited ? Json(end.code) : Json()},
          {"signal", end.ending == ProgramEnding::signalled ? Json(end.code) : Json()},
          {"seconds", to_thousandths(end.seconds)},
          {"output", end.output},
          {"errors", end.errors}};
}

Json envelope(const char* format, const ProgramRecord& record) {
  return {{"format", format},
          {"version", 1},
          {"complete", record.complete},
          {"started", utc_timestamp(record.started)},
          {"seconds", to_thousandths(record.seconds)},
          {"summary",
           {{"exit_code", record.conclusion.exit_code},
            {"reason", text_or_null(record.conclusion.reason)}}},
          {"command", record.command},
          {"environment", environment_json(record.machine, record.gpu)}};
}

Json rule_json(const Rule& rule) {
  const int error = rule.effect == Effect::error ? rule.error : 0;
  Json object{{"rule", rule.text}};
  add_error(object, error);
  object["sticky"] = is_sticky(error);
  return object;
}

std::string inject_json(const InjectRecord& record) {
  Json document = envelope("cufault-inject", record);
  document["program"] = end_json(record.run.end);
  Json& rules = document["rules"] = Json::array();
  for (std::size_t index = 0; index < record.rules.size(); ++index) {
    rules.push_back(firings_json(record, index));
  }
  return dump(document);
}

std::string fence_json(const FenceRecord& record) {
  const ShimLog& log = record.run.log;
  Json unfenced = Json::array();
  for (const Unfenced reason : all_values<Unfenced>()) {
    if (const std::uint64_t count = log.counters.unfenced_for(reason); count > 0) {
      unfenced.push_back({{"reason", name_of(reason)}, {"count", count}});
    }
  }
  Json document = envelope("cufault-fence", record);
  document.update(
      {{"options",
        {{"side", name_of(record.settings.side)},
         {"alignment", record.settings.alignment},
         {"blocking", record.settings.blocking},
         {"max_extra_bytes", or_null(record.settings.max_extra_bytes)},
         {"except", array_of(record.settings.excepted_sites, site_id_text)},
         {"fail_on_leaks", record.fails_on_leaks}}},
       {"program", end_json(record.run.end)},
       {"fenced", log.counters.fenced},
       {"unfenced", unfenced},
       {"checked_at_exit", !log.is_open(Milestone::fence_raised, Milestone::fence_checked)},
       {"faults", array_of(log.faults, fault_json)},
       {"slack_writes", array_of(log.slack_writes, slack_json)},
       {"leaks", array_of(log.leaks, leak_json)}});
  return dump(document);
}

}  // namespace cufault
