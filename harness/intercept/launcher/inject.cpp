#include <algorithm>

#include <cufault/launcher/frame_names.hpp>
#include <cufault/launcher/inject.hpp>
#include <cufault/launcher/program.hpp>

namespace cufault {
namespace {

ProgramRun run_attached(const AttachedCommand& command, const ShimPlan& plan, ProgramRecord& record,
                        const StopFlag& stop) {
  const Program program(command.words, stop);
  program.begin(record);
  ProgramRun run =
      Program::Launch(program, plan, command.timeout).run({.attached_output = command.output});
  // Even after an interrupt, which is how a server is ended.
  record.notes = name_frames(run.log.all_sites(), StopFlag());
  record.seconds = run.end.seconds;
  record.complete = stop.signal() == 0;
  note_gpu(record, run.log);
  return run;
}

}  // namespace

InjectRecord inject(const AttachedCommand& command, const std::vector<Rule>& rules,
                    const StopFlag& stop) {
  ShimPlan plan;
  plan.rules.resize(rules.size());
  std::ranges::transform(rules, plan.rules.begin(), &Rule::text);
  InjectRecord record;
  record.rules = rules;
  record.run = run_attached(command, plan, record, stop);
  record.conclusion = conclude_injection(rules, record.run, stop.signal());
  return record;
}

FenceRecord fence(const AttachedCommand& command, const FenceSettings& settings,
                  bool fails_on_leaks, const StopFlag& stop) {
  FenceRecord record;
  record.settings = settings;
  record.fails_on_leaks = fails_on_leaks;
  record.run = run_attached(command, {.fence = settings}, record, stop);
  std::ranges::sort(record.run.log.leaks, std::greater{}, &Leak::bytes);
  record.conclusion = conclude_fence(record.run, fails_on_leaks, stop.signal());
  return record;
}

}  // namespace cufault
