// A service that outlives CUDA errors. This one program is both the supervisor and its workers.

#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

#include <cufault/metrics.hpp>
#include <cufault/recovery.hpp>

#include "flags.hpp"
#include "gpu_classifier.hpp"
#include "housekeeper.hpp"

namespace service {
namespace {

namespace recovery = cufault::recovery;

int work(const Flags& flags) {
  const auto start = [&](recovery::Monitor& monitor) {
    const auto classifier = std::make_shared<GpuClassifier>(monitor, flags.soft_checks);
    return recovery::Worker{
        .answer = [=](std::string_view batch) { return classifier->classify(batch); },
        .probe = [=] { classifier->probe(); },
    };
  };
  return recovery::serve(start, flags.monitor);
}

int supervise(Flags flags) {
  recovery::Reporter reporter;
  const auto log = reporter.subscribe(flags.events.empty() ? recovery::json_lines(STDERR_FILENO)
                                                           : recovery::json_lines(flags.events));
  const recovery::Metrics metrics(reporter);

  flags.ladder.cpu = [weights = make_weights()](std::string_view batch) {
    return classify_on_cpu(weights, batch);
  };
  recovery::Supervisor supervisor(reporter, flags.workers, flags.ladder);
  const Housekeeper housekeeper(supervisor, metrics, flags.metrics);
  for (std::string batch; std::getline(std::cin, batch);) {
    const recovery::Answer answer = supervisor.submit(batch);
    std::cout << answer.batch << ' ' << cufault::name_of(answer.outcome) << ' '
              << (answer.has_result() ? answer.result : answer.reason) << '\n'
              << std::flush;
    if (!std::cout) {
      throw std::runtime_error("cannot write the answers to standard output");
    }
  }
  return 0;
}

}  // namespace
}  // namespace service

int main(int count, char** words) try {
  const service::Flags flags = service::parse_flags({words + 1, words + count});
  if (flags.help) {
    std::cout << service::usage;
    return 0;
  }
  return cufault::recovery::is_worker() ? service::work(flags) : service::supervise(flags);
} catch (const std::exception& error) {
  std::cerr << "classify: " << error.what() << '\n';
  return 2;
}
