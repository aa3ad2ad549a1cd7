// test_snapshots.py reads what a snapshot holds. These test its limits.

#include <fstream>
#include <sstream>
#include <thread>

#include <gmock/gmock.h>

#include <cufault/recovery.hpp>
#include <cufault/system/scratch_folder.hpp>

#include "event_recorder.hpp"
#include "fake_runtime.hpp"

namespace cufault::recovery {
namespace {

namespace fs = std::filesystem;
using test::runtime;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Snapshots : public testing::Test {
 protected:
  void TearDown() override { runtime().reset(); }

  WatchedStream& watch(SnapshotOptions options = {.deadline = Seconds(60)}) {
    options.folder = scratch.path() / "snapshots";
    stream.reset();
    monitor = std::make_unique<Monitor>(reporter, MonitorOptions{.snapshots = options});
    stream = std::make_unique<WatchedStream>(*monitor, test::stream_with_id(7));
    return *stream;
  }

  /// The error must come through whatever becomes of its snapshot.
  void meet(cudaError_t code) {
    EXPECT_THAT([&] { stream->run("work", [&] { return code; }); },
                testing::Throws<Error>(testing::Property(&Error::code, code)));
  }

  std::vector<std::string> files() {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(recorder.of(EventKind::snapshot).at(0).path)) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

  std::string summary(EventKind kind = EventKind::snapshot) {
    std::ostringstream text;
    text << std::ifstream(recorder.of(kind).at(0).path + "/snapshot.json").rdbuf();
    return text.str();
  }

  ScratchFolder scratch;
  std::vector<float> data = std::vector<float>(3'000'000);
  Reporter reporter;
  test::EventRecorder recorder{reporter};
  std::unique_ptr<Monitor> monitor;
  std::unique_ptr<WatchedStream> stream;
};

TEST_F(Snapshots, OneIsTakenAtTheFirstErrorOfEachClass) {
  watch();
  for (const cudaError_t code :
       {cudaErrorMemoryAllocation, cudaErrorTimeout, cudaErrorAssert, cudaErrorIllegalAddress}) {
    meet(code);
  }
  EXPECT_EQ(recorder.of(EventKind::snapshot).size(), 2U);
  EXPECT_EQ(fs::status(recorder.of(EventKind::snapshot).at(0).path).permissions(),
            fs::perms::owner_all);
}

TEST_F(Snapshots, TheErrorIsPublishedFirst) {
  watch();
  bool was_empty = false;
  const auto listening = reporter.subscribe([&](const Event& event) {
    was_empty |= event.kind == EventKind::error && fs::is_empty(scratch.path() / "snapshots");
  });
  meet(cudaErrorAssert);
  EXPECT_TRUE(was_empty);
}

TEST_F(Snapshots, ABufferThatDoesNotFitLeavesRoomForOthers) {
  watch({.deadline = Seconds(60), .most_bytes = 13'000'000});
  const std::array kept{stream->keep("a", data.data(), {3'000'000}),
                        stream->keep("b", data.data(), {3'000'000}),
                        stream->keep("a", data.data(), {10})};
  static_cast<void>(stream->keep("released", data.data(), {10}));
  meet(cudaErrorInvalidValue);
  EXPECT_THAT(files(), UnorderedElementsAre("snapshot.json", "a.npy", "a.2.npy"));
  EXPECT_EQ(fs::file_size(recorder.of(EventKind::snapshot).at(0).path + "/a.npy"), 12'000'128U);
  EXPECT_THAT(summary(), HasSubstr("the size limit leaves 999872"));
}

TEST_F(Snapshots, MemoryIsNotReadAfterAStickyErrorOrDuringACapture) {
  const auto kept = watch().keep("a", data.data(), {10});
  meet(cudaErrorAssert);
  runtime().is_capturing = true;
  meet(cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(recorder.of(EventKind::snapshot).size(), 2U);
  EXPECT_EQ(runtime().copies, 0);
  EXPECT_THAT(summary(), HasSubstr("cannot be read after this error"));
}

TEST_F(Snapshots, AStreamThatNeverDrainsCostsOnlyItsBuffers) {
  const auto kept = watch({.deadline = Seconds(3)}).keep("a", data.data(), {10});
  runtime().is_busy = true;
  meet(cudaErrorInvalidValue);
  EXPECT_THAT(files(), UnorderedElementsAre("snapshot.json"));
  EXPECT_THAT(summary(), HasSubstr("the deadline passed"));
}

TEST_F(Snapshots, ADriverThatHangsDoesNotHoldTheError) {
  auto kept = watch({.deadline = Seconds(2)}).keep("a", data.data(), {10});
  runtime().copies_hang = true;
  meet(cudaErrorInvalidValue);
  kept.reset();  // As when the error unwinds the stack.
  EXPECT_THAT(recorder.of(EventKind::snapshot_failed).at(0).message,
              HasSubstr("did not finish in 2 s"));
  EXPECT_THAT(summary(EventKind::snapshot_failed), HasSubstr(R"("complete": false)"));
  EXPECT_THAT(summary(EventKind::snapshot_failed), HasSubstr("cudaErrorInvalidValue"));

  runtime().copies_hang = false;
  while (summary(EventKind::snapshot_failed).find(R"("complete": true)") == std::string::npos) {
    std::this_thread::yield();  // Its thread must be done with the folder.
  }
}

TEST_F(Snapshots, AFolderThatIsFullOrGoneDoesNotHideTheError) {
  watch();
  meet(cudaErrorInvalidValue);
  watch({.deadline = Seconds(60), .most_snapshots = 1});
  meet(cudaErrorInvalidValue);
  meet(cudaErrorAssert);
  EXPECT_EQ(recorder.of(EventKind::snapshot).size(), 2U);
  EXPECT_THAT(recorder.of(EventKind::snapshot_failed).at(0).message,
              HasSubstr("already has 1 snapshot"));

  fs::remove_all(scratch.path() / "snapshots");
  std::ofstream(scratch.path() / "snapshots") << "a file";
  meet(cudaErrorMemoryAllocation);
  EXPECT_EQ(recorder.of(EventKind::snapshot_failed).size(), 2U);
  EXPECT_THROW(watch(), std::system_error);
}

TEST_F(Snapshots, ABadBufferIsRefusedWhenItIsKept) {
  watch();
  const auto keep = [&](const char* name, const char* type,
                        const std::vector<std::int64_t>& shape) {
    return stream->keep(name, data.data(), type, shape);
  };
  EXPECT_THROW(keep("../up", "f4", {1}), std::invalid_argument);
  EXPECT_THROW(keep("", "f4", {1}), std::invalid_argument);
  EXPECT_THROW(keep("a", "float", {1}), std::invalid_argument);
  EXPECT_THROW(keep("a", "f4", {0, -1}), std::invalid_argument);
  EXPECT_THROW(keep("a", "f4", {1LL << 40U, 1LL << 40U}), std::invalid_argument);
  EXPECT_THROW(keep("a", "f4", std::vector<std::int64_t>(33, 1)), std::invalid_argument);
}

}  // namespace
}  // namespace cufault::recovery
