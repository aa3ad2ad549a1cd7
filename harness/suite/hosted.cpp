#include <cstdio>
#include <cstdlib>

#include <cufault/execute/run_case.hpp>
#include <cufault/model/details.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/model/text.hpp>
#include <cufault/suite/detail/hosted.hpp>
#include <cufault/system/host.hpp>

#include "channel.hpp"
#include "gpu_probe.hpp"
#include "trial_state.hpp"

namespace cufault::detail {
namespace {

using Kind = HostedOutcome::Kind;

// Variables carry the request, because the test program's main() may refuse unknown flags.
constexpr const char* ordinal_variable = "CUFAULT_FAULT_ORDINAL";
constexpr const char* request_variable = "CUFAULT_FAULT_REQUEST";

/// What this process knows of the GPU. Once a fault has left it in doubt, no other is tried.
GpuStatus& known_gpu() {
  static GpuStatus status = assess(describe_gpu());
  return status;
}

/// Whether a variable would make the child write the parent's reports, or skip the test.
bool steers_googletest(const std::string& name) {
  return name.starts_with("GTEST_") || name == "XML_OUTPUT_FILE" ||
         name == "TEST_PREMATURE_EXIT_FILE" || name == "TESTBRIDGE_TEST_ONLY";
}

/// This program with its own flags, running only the fault's test.
Command test_command(const HostedFault& fault) {
  Command command{.arguments = own_arguments(), .directory = fault.directory};
  command.arguments.front() = own_program();
  std::erase_if(command.arguments, [](const std::string& word) {
    return word.starts_with("--gtest_") || word.starts_with("-gtest_");
  });
  command.arguments.insert(
      command.arguments.end(),
      {"--gtest_filter=" + fault.test, "--gtest_also_run_disabled_tests", "--gtest_brief=1"});
  for (const auto& [name, value] : own_environment()) {
    if (steers_googletest(name)) {
      command.unset.push_back(name);
    }
  }
  return command;
}

[[noreturn]] void serve_in_child(const HostedFault& fault, const std::string& request) {
  const Channel channel;
  if (request == name_of(RequestKind::health)) {
    channel.send(protocol::gpu(check_gpu()));
  } else {
    TrialState(channel, Role::fault, Detector::plain, GpuUse::always).run(fault.body);
  }
  std::fflush(nullptr);
  std::_Exit(0);  // The rest of the test, and its tear-down, belong to the parent.
}

HostedOutcome judge_in_child(const HostedFault& fault) {
  const auto command_for = [&](const Request& request) {
    Command command = test_command(fault);
    command.set = {{ordinal_variable, concat(fault.ordinal)},
                   {request_variable, std::string(name_of(request.kind))}};
    return command;
  };
  const StopFlag never;
  const SuiteClient client({.name = own_program().filename(), .command_for = command_for},
                           {.inherited = own_environment()}, never);
  const CaseInfo info{.name = fault.test,
                      .expected = fault.expected,
                      .alone = true,  // The test's streams behave as they do in the parent.
                      .file = fault.file,
                      .line = fault.line};
  if (const auto contradiction = find_contradiction(info.expected)) {
    return {.kind = Kind::failed, .message = "the fault " + *contradiction};
  }
  auto [result, halt] =
      run_case(client, info, Detector::plain, known_gpu(), {.with_control = false});
  result.rerun = describe(test_command(fault));

  const Verdict verdict = result.judgement.verdict;
  std::string message = concat(name_of(verdict), ": ", one_line(result.judgement.reason), '\n',
                               format_details(details_of(result), 2));
  if (halt) {
    known_gpu() = {.state = GpuState::unwell, .reason = *halt};
    message += concat("No further fault will be tried: ", one_line(*halt), '\n');
  }
  if (verdict == Verdict::pass) {
    return {};
  }
  return {.kind = is_failure(verdict, /*strict=*/false) ? Kind::failed : Kind::skipped,
          .message = message};
}

}  // namespace

HostedOutcome require_gpu() {
  const GpuStatus& gpu = known_gpu();
  if (gpu.state == GpuState::ready) {
    return {};
  }
  if (gpu.state == GpuState::unwell) {
    return {.kind = Kind::failed, .message = "The GPU is unwell: " + gpu.reason};
  }
  if (allows_no_gpu(own_environment())) {
    return {.kind = Kind::skipped, .message = "No GPU: " + gpu.reason};
  }
  return {
      .kind = Kind::failed,
      .message = concat("No GPU: ", gpu.reason, ". Set CUFAULT_ALLOW_NO_GPU=1 to skip instead.")};
}

HostedOutcome run_hosted(const HostedFault& fault) {
  Variables variables = own_environment();
  if (variables.contains(ordinal_variable)) {
    if (variables[ordinal_variable] == concat(fault.ordinal)) {
      serve_in_child(fault, variables[request_variable]);
    }
    return {};  // An earlier fault of the same test, which had a child of its own.
  }
  const HostedOutcome gpu = require_gpu();
  return gpu.kind == Kind::passed ? judge_in_child(fault) : gpu;
}

}  // namespace cufault::detail
