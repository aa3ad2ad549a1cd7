#include <fcntl.h>
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include <gmock/gmock.h>

#include <cufault/base/message.hpp>
#include <cufault/metrics.hpp>
#include <cufault/recovery/json_lines.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/scratch_folder.hpp>

#include "event_recorder.hpp"
#include "events/event_json.hpp"
#include "support/property.hpp"
#include "workers/frame.hpp"

namespace cufault::recovery {
namespace {

using testing::HasSubstr;

Event error_event(cudaError_t code) { return {.failure = Failure{.code = code}}; }

TEST(Reporter, ACallbackThatThrowsIsCountedAndStopsNoOther) {
  Reporter reporter;
  const auto thrower = reporter.subscribe([](const Event&) { throw std::runtime_error("full"); });
  test::EventRecorder recorder(reporter);
  reporter.publish({});
  EXPECT_EQ(recorder.of(EventKind::error).size(), 1U);
  EXPECT_EQ(reporter.counters().failed_deliveries, 1U);
}

TEST(Reporter, ACallbackMayPublishAndEndItself) {
  Reporter reporter;
  Reporter::Subscription once;
  once = reporter.subscribe([&](const Event&) {
    once.reset();
    reporter.publish({.kind = EventKind::set_aside});
  });
  test::EventRecorder recorder(reporter);
  reporter.publish({});
  reporter.publish({});
  EXPECT_EQ(recorder.of(EventKind::error).size(), 2U);
  EXPECT_EQ(recorder.of(EventKind::set_aside).size(), 1U);
}

TEST(Reporter, ThreadsMayPublishSubscribeAndScrape) {
  Reporter reporter;
  const Metrics metrics(reporter);
  const auto use = [&] {
    for (int round = 0; round < 20; ++round) {
      int own = 0;  // ThreadSanitizer sees it if the callback outlives this.
      const auto listening = reporter.subscribe([&](const Event&) { ++own; });
      reporter.publish(error_event(cudaErrorAssert));
      ++reporter.counters().calls;
      static_cast<void>(metrics.text());
    }
  };
  {
    const std::array threads{std::jthread(use), std::jthread(use), std::jthread(use)};
  }
  EXPECT_THAT(metrics.text(), HasSubstr("cufault_calls_total 60\n"));
  EXPECT_THAT(metrics.text(), HasSubstr(R"({class="sticky",code="cudaErrorAssert"} 60)"));
}

TEST(Metrics, HaveEachSeriesBeforeItFirstRises) {
  Reporter reporter;
  const Metrics metrics(reporter, {{"model", "a \"b\"\n"}});
  const std::string ours = R"({model="a \"b\"\n")";
  EXPECT_THAT(metrics.text(),
              HasSubstr(ours + R"(,class="hardware",code="cudaErrorECCUncorrectable"} 0)"));
  EXPECT_THAT(metrics.text(), HasSubstr("cufault_recoveries_total" + ours + R"(,tier="cpu"} 0)"));

  reporter.publish({.kind = EventKind::recovered, .tier = Tier::cpu, .duration = Seconds(0.25)});
  reporter.counters().open_breakers = 1;
  EXPECT_THAT(metrics.text(), HasSubstr("cufault_recoveries_total" + ours + R"(,tier="cpu"} 1)"));
  EXPECT_THAT(metrics.text(), HasSubstr("_seconds_sum" + ours + R"(,tier="cpu"} 0.25)"));
  EXPECT_THAT(metrics.text(), HasSubstr("cufault_breaker_open" + ours + "} 1"));
  EXPECT_THROW(Metrics(reporter, {{"tier", "gold"}}), std::invalid_argument);
  EXPECT_THROW(Metrics(reporter, {{"a b", "c"}}), std::invalid_argument);
}

TEST(Metrics, ReplaceOnlyAFileOfMetrics) {
  const ScratchFolder scratch;
  const auto file = scratch.path() / "file";
  Reporter reporter;
  const Metrics metrics(reporter);
  metrics.write(file);
  EXPECT_NO_THROW(metrics.write(file));
  std::ofstream(file) << "1 2 3\n";
  EXPECT_THROW(metrics.write(file), std::system_error);
  EXPECT_EQ(std::filesystem::file_size(file), 6U);
}

TEST(Metrics, CanBeHandedToAnExposer) {
  Reporter reporter;
  const Metrics metrics(reporter);
  reporter.counters().calls = 7;
  const auto families = metrics.collectable()->Collect();
  const auto calls =
      std::ranges::find(families, "cufault_calls_total", &prometheus::MetricFamily::name);
  ASSERT_NE(calls, families.end());
  EXPECT_EQ(calls->metric.at(0).counter.value, 7);
}

TEST(JsonLines, FollowARotationAndRefuseAPathAtOnce) {
  const ScratchFolder scratch;
  const auto file = scratch.path() / "events";
  const auto write = json_lines(file);
  write({.message = "old"});
  std::filesystem::rename(file, scratch.path() / "events.1");
  write({.message = "new"});
  std::string line;
  std::getline(std::ifstream(file), line);
  EXPECT_EQ(parse_event(line).message, "new");
  EXPECT_THROW(json_lines(scratch.path() / "none/events"), std::system_error);
}

TEST(JsonLines, AReaderThatHasGoneIsCountedAndEndsNothing) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[0]);
  Reporter reporter;
  const auto log = reporter.subscribe(json_lines(ends[1]));
  reporter.publish({});
  EXPECT_EQ(reporter.counters().failed_deliveries, 1U);
  close(ends[1]);
}

TEST(JsonLines, DropWhatAStalledReaderHasNoRoomForAndThenStartANewLine) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Descriptor reader(ends[0]);
  const Descriptor writer(ends[1]);
  std::string room(static_cast<std::size_t>(fcntl(writer.get(), F_GETPIPE_SZ)), ' ');
  const auto drain = [&] {
    return room.substr(0, static_cast<std::size_t>(read(reader.get(), room.data(), room.size())));
  };
  Reporter reporter;
  const auto log = reporter.subscribe(json_lines(writer.get()));
  reporter.publish({.message = room});
  reporter.publish({.message = "dropped"});
  EXPECT_EQ(reporter.counters().failed_deliveries, 2U);

  drain();
  const Event next{.message = "next"};
  reporter.publish(next);
  EXPECT_EQ(drain(), '\n' + to_json(next) + '\n');
  reporter.publish(next);
  EXPECT_EQ(drain(), to_json(next) + '\n');
}

TEST(JsonLines, DoNotWaitForANamedPipesReader) {
  const ScratchFolder scratch;
  const auto file = scratch.path() / "events";
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_THROW(json_lines(file), std::system_error);
}

TEST(Events, AreOneLineAndSurviveARoundTrip) {
  test::expect_property([](std::uint64_t number, std::uint32_t seconds, bool is_full) {
    const auto text = *rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127));
    const Time time(std::chrono::seconds(seconds) + Time::duration(number % 1'000'000));
    Event event{
        .kind = *rc::gen::elementOf(all_values<EventKind>()), .message = text, .time = time};
    if (is_full) {
      event.failure = {cudaErrorAssert,
                       ErrorClass::sticky,
                       text,
                       text,
                       1,
                       number,
                       2,
                       3,
                       time,
                       text,
                       {{text, text, 4, number, time, true}},
                       number};
      event.batch = number;
      event.tier = Tier::restart;
      event.duration = Seconds(seconds / 7.0);
      event.path = text;
    }
    RC_ASSERT(to_json(event).find('\n') == std::string::npos);
    RC_ASSERT(parse_event(to_json(event)) == event);
  });
  EXPECT_THROW(parse_event("{}"), ProtocolError);
}

TEST(Events, OfAnOlderWorkerAreReadWhole) {
  std::string line;
  std::getline(std::ifstream(STORED_EVENT), line);
  EXPECT_EQ(to_json(parse_event(line)), line);
}

TEST(Frames, AreFoundHoweverTheirBytesAreCut) {
  test::expect_property([](const std::vector<std::string>& payloads) {
    std::vector<Frame> sent;
    std::string wire;
    for (const std::string& payload : payloads) {
      sent.push_back({FrameKind::failed, ErrorClass::hardware, sent.size(), payload});
      wire += frame_header(sent.back(), payload.size()) + payload;
    }
    FrameReader reader;
    std::vector<Frame> received;
    const auto piece_size = *rc::gen::inRange<std::size_t>(1, 100);
    for (std::size_t start = 0; start < wire.size(); start += piece_size) {
      for (auto piece = std::string_view(wire).substr(start, piece_size); !piece.empty();) {
        if (auto frame = reader.read(piece)) {
          received.push_back(*frame);
        }
      }
    }
    RC_ASSERT(received == sent);
  });
}

}  // namespace
}  // namespace cufault::recovery
