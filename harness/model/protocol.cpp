#include <functional>

#include <cufault/model/protocol.hpp>

#include "fields.hpp"

namespace cufault::protocol {
namespace {

constexpr std::size_t longest_message = std::size_t{1} << 20U;

// The members of each struct that travels, listed once for both directions.

constexpr auto case_fields = [](auto& field, auto& info) {
  field("name", info.name);
  field("mistake", info.mistake);
  field("remedy", info.remedy);
  field("file", info.file);
  field("line", info.line);
  field("gpu", info.needs.gpu);
  field("capability", info.needs.capability);
  field("memory", info.needs.memory);
  field("attribute", info.needs.attributes);
  field("risk", info.risk);
  field("alone", info.alone);
  field("environment", info.environment);
  field("faulty_environment", info.faulty_environment);
};

constexpr auto expectation_fields = [](auto& field, auto& expected) {
  field("error", expected.error);
  field("point", expected.point);
  field("sticky", expected.sticky);
  field("step", expected.step);
  field("earliest", expected.earliest);
  field("launched_at", expected.launched_at);
  field("exception", expected.exception);
  field("status", expected.status);
  field("observed_on", expected.observed_on);
};

constexpr auto assert_fields = [](auto& field, auto& assertion) {
  field("assert_condition", assertion.condition);
  field("assert_kernel", assertion.kernel);
  field("assert_file", assertion.file);
  field("assert_line", assertion.line);
  field("assert_block", assertion.block);
  field("assert_thread", assertion.thread);
};

constexpr auto gpu_fields = [](auto& field, auto& facts) {
  field("runtime_version", facts.runtime_version);
  field("driver_version", facts.driver_version);
  field("device_count", facts.device_count);
  field("error", facts.error);
  field("name", facts.name);
  field("uuid", facts.uuid);
  field("capability", facts.capability);
  field("memory", facts.memory);
  field("mps", facts.mps);
  field("exclusive", facts.exclusive);
  field("attribute", facts.attributes);
  field("miscomputed", facts.miscomputed);
};

constexpr auto step_fields = [](auto& field, auto& step) {
  field("point", step.point);
  field("name", step.name);
  field("state", step.state);
  field("declared", step.declared);
  field("error", step.error);
  field("status", step.status);
  field("exception", step.exception);
};

template <class T, class Fields>
std::string write(const std::string& kind, const T& value, Fields fields) {
  FieldWriter writer(kind);
  fields(writer, value);
  return writer.line();
}

template <class T, class Fields>
T read(const Message& message, Fields fields) {
  const FieldReader reader(message);
  T value{};
  fields(reader, value);
  return value;
}

/// The fields of a message that has only one.
auto only(const char* key) {
  return [key](auto& field, auto& value) { field(key, value); };
}

std::string write_expectation(Detector detector, const Expectation& expected) {
  FieldWriter writer("expect");
  writer("detector", detector);
  expectation_fields(writer, expected);
  if (expected.assertion) {
    writer("assert", true);
    assert_fields(writer, *expected.assertion);
  }
  return writer.line();
}

void read_expectation(const Message& message, CaseInfo& info) {
  const auto detector = from_name<Detector>(read<std::string>(message, only("detector")));
  if (!detector) {
    return;  // A newer suite knows detectors that this cufault cannot run.
  }
  auto expected = read<Expectation>(message, expectation_fields);
  if (read<bool>(message, only("assert"))) {
    expected.assertion = read<DeviceAssert>(message, assert_fields);
  }
  (*detector == Detector::plain ? info.expected : info.under[*detector]) = std::move(expected);
}

void check_hello(const Message& message) {
  const int spoken = message.kind == "hello" ? read<int>(message, only("protocol")) : 0;
  if (spoken < 1) {
    throw ProtocolError("the reply does not start with a cufault greeting");
  }
  if (spoken > version) {
    throw ProtocolError(concat("the suite speaks protocol ", spoken,
                               ", and this cufault only up to ", version, ": upgrade cufault"));
  }
}

/// Visits the messages after the greeting. A last line without its newline was cut off by the
/// child's death, and is left out.
void for_each_message(std::string_view reply, const std::function<void(const Message&)>& visit) {
  bool greeted = false;
  for (std::size_t end = reply.find('\n'); end != std::string_view::npos; end = reply.find('\n')) {
    if (end > longest_message) {
      throw ProtocolError("a message is longer than 1 MiB");
    }
    const Message message = decode_message(reply.substr(0, end));
    reply.remove_prefix(end + 1);
    if (std::exchange(greeted, true)) {
      visit(message);
    } else {
      check_hello(message);
    }
  }
}

void add_step(std::vector<Step>& steps, Step step) {
  if (!steps.empty() && steps.back().state == StepState::running) {
    steps.pop_back();
  }
  steps.push_back(std::move(step));
}

}  // namespace

std::string hello() { return write("hello", version, only("protocol")); }

std::string listing(const std::vector<CaseInfo>& cases) {
  std::string reply;
  for (const CaseInfo& info : cases) {
    reply += write("case", info, case_fields) + write_expectation(Detector::plain, info.expected);
    for (const auto& [detector, expected] : info.under) {
      reply += write_expectation(detector, expected);
    }
  }
  return reply + FieldWriter("listed").line();
}

std::string gpu(const GpuFacts& facts) { return write("gpu", facts, gpu_fields); }

std::string step(const Step& step) { return write("step", step, step_fields); }

std::string aftermath_begun() { return FieldWriter("aftermath").line(); }

std::string finished(bool sticky) { return write("finished", sticky, only("sticky")); }

std::string skipped(const std::string& reason) { return write("skipped", reason, only("reason")); }

std::string broken(const std::string& reason) { return write("broken", reason, only("reason")); }

std::vector<CaseInfo> read_listing(std::string_view reply) {
  std::vector<CaseInfo> cases;
  bool whole = false;
  for_each_message(reply, [&](const Message& message) {
    if (message.kind == "case") {
      cases.push_back(read<CaseInfo>(message, case_fields));
    } else if (message.kind == "expect" && !cases.empty()) {
      read_expectation(message, cases.back());
    } else if (message.kind == "listed") {
      whole = true;
    }
  });
  if (!whole) {
    throw ProtocolError("the list of cases stops short");
  }
  return cases;
}

GpuFacts read_gpu(std::string_view reply) {
  std::optional<GpuFacts> facts;
  for_each_message(reply, [&](const Message& message) {
    if (message.kind == "gpu") {
      facts = read<GpuFacts>(message, gpu_fields);
    }
  });
  if (!facts) {
    throw ProtocolError("the reply does not describe the GPU");
  }
  return *facts;
}

Observation read_trial(std::string_view reply) {
  Observation observation{.ending = Ending::crashed};
  try {
    for_each_message(reply, [&](const Message& message) {
      if (message.kind == "step") {
        add_step(observation.steps, read<Step>(message, step_fields));
      } else if (message.kind == "aftermath") {
        observation.aftermath_begun = true;
      } else if (message.kind == "finished") {
        observation.ending = Ending::finished;
        observation.sticky = read<bool>(message, only("sticky"));
      } else if (message.kind == "skipped" || message.kind == "broken") {
        observation.ending = message.kind == "skipped" ? Ending::skipped : Ending::broken;
        observation.detail = read<std::string>(message, only("reason"));
      }
    });
  } catch (const ProtocolError& error) {
    observation.ending = Ending::broken;
    observation.detail = error.what();
  }
  return observation;
}

}  // namespace cufault::protocol
