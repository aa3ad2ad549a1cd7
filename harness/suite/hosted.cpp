#include <cstdio>
#include <cstdlib>
#include <iostream>

#include <cufault/base/text.hpp>
#include <cufault/execute/run_case.hpp>
#include <cufault/model/details.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/suite/detail/hosted.hpp>
#include <cufault/suite/detail/serve.hpp>
#include <cufault/system/host.hpp>

#include "gpu_probe.hpp"
#include "run_trial.hpp"

namespace cufault::detail {
namespace {

// Variables carry the request, because the test program's main() may refuse unknown flags.
using protocol::ordinal_variable;
constexpr const char* request_variable = "CUFAULT_FAULT_REQUEST";

const GpuStatus& known_gpu() {
  static const GpuStatus status = assess(describe_gpu());
  return status;
}

/// One for the whole test program: once a fault has left the GPU unhealthy, no other is tried.
GpuWatch& gpu_watch() {
  static GpuWatch watch;
  return watch;
}

CaseVerdict unhealthy(const std::string& reason) {
  return {Verdict::harness_error, "The GPU is unhealthy: " + one_line(reason)};
}

/// Whether a variable would make the child write the parent's reports, or skip the test.
bool configures_googletest(const std::string& name) {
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
    if (configures_googletest(name)) {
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
    cudaGetLastError();  // An error that the test left unread must not pass for the fault's.
    run_trial(channel, Role::fault, Detector::plain, GpuUse::always, fault.body);
  }
  std::fflush(nullptr);
  std::_Exit(0);  // The rest of the test, and its tear-down, belong to the parent.
}

CaseVerdict judge_in_child(const HostedFault& fault) {
  const auto command_for = [&](const Request& request) {
    Command command = test_command(fault);
    command.set = {{ordinal_variable, concat(fault.ordinal)},
                   {request_variable, std::string(name_of(request.kind))}};
    return command;
  };
  const StopFlag never;
  const SuiteClient client({.name = own_program().filename(), .command_for = command_for},
                           {.inherited = own_environment()}, never);
  CaseInfo info;
  info.name = fault.test;
  info.expected = fault.expected;
  info.alone = true;  // The test's streams behave as they do in the parent.
  info.file = fault.file;
  info.line = fault.line;
  if (const auto contradiction = find_contradiction(info.expected)) {
    return {Verdict::harness_error, "the fault " + *contradiction};
  }
  std::optional<Result> result = run_case(client, info, Detector::plain,
                                          {.gpu = known_gpu(), .with_control = false}, gpu_watch());
  const std::optional<std::string> halt = gpu_watch().halt_reason();
  if (!result) {
    return unhealthy(halt.value_or(""));
  }
  const auto& [verdict, reason] = result->verdict;
  if (verdict == Verdict::pass) {
    if (const std::string note = retry_note(*result); !note.empty()) {
      std::cout << source_of(info) << ": " << note << '\n';
    }
    return {};
  }
  result->rerun = describe(test_command(fault));
  return {verdict,
          concat(name_of(verdict), ": ", one_line(reason), '\n',
                 format_details(details_of(*result), 2), halt ? unhealthy(*halt).reason : "")};
}

}  // namespace

CaseVerdict require_gpu() {
  if (const auto halt = gpu_watch().halt_reason()) {
    return unhealthy(*halt);
  }
  const GpuStatus& gpu = known_gpu();
  if (gpu.state == GpuState::ready) {
    return {};
  }
  if (gpu.state == GpuState::unhealthy) {
    return unhealthy(gpu.reason);
  }
  if (allows_no_gpu(own_environment())) {
    return {Verdict::skip, "No GPU: " + gpu.reason};
  }
  return {Verdict::harness_error,
          concat("No GPU: ", gpu.reason, ". Set CUFAULT_ALLOW_NO_GPU=1 to skip instead.")};
}

CaseVerdict run_hosted(const HostedFault& fault) {
  Variables variables = own_environment();
  if (variables.contains(ordinal_variable)) {
    if (variables[ordinal_variable] == concat(fault.ordinal)) {
      serve_in_child(fault, variables[request_variable]);
    }
    return {};  // An earlier fault of the same test, which had a child of its own.
  }
  const CaseVerdict gpu = require_gpu();
  return gpu.kind == Verdict::pass ? judge_in_child(fault) : gpu;
}

}  // namespace cufault::detail
