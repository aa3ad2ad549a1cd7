#include <dlfcn.h>

#include <stdexcept>
#include <string>
#include <vector>

#include <cufault/count/messages.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/launcher/tool_command.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/shim/driver.hpp>

#include "fake_session.hpp"

namespace cufault::shim {

/// These tests link the fake driver itself.
void* find_in_driver(const char* name) { return dlsym(RTLD_DEFAULT, name); }

namespace test {
namespace {

using testing::ElementsAre;

std::vector<std::string> hooks_called;

struct SpySettings {
  std::string name{};
  EventMask wants = all_events;
  int refusal = 0;
  std::size_t padding = 0;  ///< If not 0, it has an allocator that puts that much before a block.

  static constexpr const char* key = "spy";
  static void fields(auto& field, auto& self) {
    field("name", self.name);
    field("wants", self.wants);
    field("refusal", self.refusal);
    field("padding", self.padding);
  }
};

class Spy final : public Tool, public Allocator {
 public:
  Spy(SpySettings settings, const Session& /*session*/) : settings_(std::move(settings)) {}

  [[nodiscard]] EventMask wants() const override { return settings_.wants; }

  CUresult before(const Event& /*event*/) override {
    hooks_called.push_back("before " + settings_.name);
    return static_cast<CUresult>(settings_.refusal);
  }

  void after(const Event& /*event*/, CUresult result) override {
    hooks_called.push_back(concat("after ", settings_.name, ' ', result));
  }

  Allocator& wrap(Allocator& upstream) override {
    upstream_ = &upstream;
    return settings_.padding != 0 ? *this : upstream;
  }

  CUresult allocate(const AllocRequest& request, Block& block) override {
    hooks_called.push_back(concat(settings_.name, " allocates ", request.bytes));
    const CUresult result =
        upstream_->allocate({.bytes = request.bytes + settings_.padding}, block);
    block = {block.address + settings_.padding, true};
    return result;
  }

  CUresult free(CUdeviceptr address, std::optional<CUstream> stream) override {
    return upstream_->free(address - settings_.padding, stream);
  }

 private:
  SpySettings settings_;
  Allocator* upstream_ = nullptr;
};

const ToolRegistration<Spy, SpySettings> spy_registration;

class SessionTest : public FakeSession {
 protected:
  /// It has seen its GPU, as after a program's first call.
  std::unique_ptr<Session> start(const Payload auto&... settings) {
    auto session = std::make_unique<Session>(ShimPlan{{to_message(settings)...}}, folder.path());
    session->dispatch({.details = ModuleLoad{}}, succeed);
    hooks_called.clear();
    return session;
  }
};

TEST_F(SessionTest, AnEventGoesThroughTheToolsThatWantItInThePlansOrder) {
  const auto session = start(SpySettings{"a"}, SpySettings{"b", events<Launch>}, SpySettings{"c"});
  EXPECT_EQ(session->dispatch({.details = Sync{}}, [] { return CUDA_ERROR_NOT_READY; }), 600);
  EXPECT_THAT(hooks_called, ElementsAre("before a", "before c", "after c 600", "after a 600"));
}

TEST_F(SessionTest, ARefusalReachesNeitherLaterToolsNorTheDriver) {
  const auto session = start(SpySettings{"a"}, SpySettings{"b", all_events, 2}, SpySettings{"c"});
  EXPECT_EQ(session->dispatch({.details = Alloc{}}, [] { return CUDA_ERROR_UNKNOWN; }), 2);
  EXPECT_THAT(hooks_called, ElementsAre("before a", "before b", "after a 2"));
}

TEST_F(SessionTest, TheFastPathFollowsFromWhatTheToolsWant) {
  const auto passes = [&](const auto&... settings) {
    const auto session = start(settings...);
    return Session::pass_launch(nullptr);
  };
  const InjectSettings idle{{"launch:nth=1000"}};
  EXPECT_TRUE(passes(SpySettings{.wants = events<Copy, Sync>}));
  EXPECT_FALSE(passes(SpySettings{.wants = events<GraphLaunch>}));
  EXPECT_TRUE(passes(idle, SpySettings{.wants = events<Copy>}));
  EXPECT_FALSE(passes(idle, SpySettings{.wants = events<Launch>}));
  EXPECT_FALSE(passes(SpySettings{}, SpySettings{}, idle));
}

TEST_F(SessionTest, AStickyErrorFailsAllButTheEndOfAContext) {
  const auto session = start(SpySettings{.wants = 0});
  EXPECT_TRUE(session->ignores(events<OtherCall>));
  session->set_sticky_error(CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_FALSE(session->ignores(events<OtherCall>));
  EXPECT_FALSE(Session::pass_launch(nullptr));
  EXPECT_EQ(session->dispatch({.details = OtherCall{}}, succeed), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(session->dispatch({.details = ContextRelease{context}}, succeed), CUDA_SUCCESS);
}

TEST_F(SessionTest, AllocatorsStackAndTheTableHasWhatTheProgramGot) {
  const auto session =
      start(SpySettings{.name = "a", .padding = 512}, SpySettings{.name = "b", .padding = 1024});
  CUdeviceptr address = 0;
  ASSERT_EQ(session->allocate({.bytes = 100}, &address, succeed), CUDA_SUCCESS);
  EXPECT_THAT(hooks_called, ElementsAre("a allocates 100", "b allocates 612"));
  EXPECT_EQ(session->find_hidden(address + 99).value_or(Allocation{}).start, address);
  EXPECT_EQ(session->free(address, {}, succeed), CUDA_SUCCESS);
  EXPECT_FALSE(session->allocations().find(address));
}

TEST_F(SessionTest, AnAllocationStaysInTheTableUntilItIsFreedOrItsContextEnds) {
  const auto session = start(SpySettings{});
  CUdeviceptr address = 4096;
  session->allocate({.bytes = 8}, &address, succeed);
  session->free(address, {}, [] { return CUDA_ERROR_ILLEGAL_ADDRESS; });
  EXPECT_TRUE(session->allocations().find(address));
  EXPECT_FALSE(session->find_hidden(address));
  session->end_context({}, context);
  EXPECT_FALSE(session->allocations().find(address));
}

TEST_F(SessionTest, AnUnknownToolIsRefused) {
  EXPECT_THROW(Session({{{.kind = "absent"}}}, folder.path()), std::invalid_argument);
}

TEST_F(SessionTest, ALaunchThatLeavesTheFastPathIsCountedOnceForEachRule) {
  const auto session = start(InjectSettings{{"launch:nth=9", "launch:nth=2", "launch:nth=9"}});
  EXPECT_TRUE(Session::pass_launch(nullptr));
  EXPECT_FALSE(Session::pass_launch(nullptr));
  EXPECT_EQ(session->dispatch({.details = GraphLaunch{}}, succeed), 701);
  const auto counters = read_log().counters<InjectCounters>();
  for (const auto& rule : std::span(counters.rules).first(3)) {
    EXPECT_EQ(rule.matched, 2U);
  }
}

TEST_F(SessionTest, TheToolInTheManualCountsLaunches) {
  std::vector<NamedTool> tools;
  tools.push_back({"count", tool_commands().at("count").make({})});
  ShimPlan plan;
  tools[0].tool->add_to(plan);
  Session session(plan, folder.path());
  for (const EventDetails& details : std::vector<EventDetails>{Launch{}, Sync{}, Launch{}}) {
    session.dispatch({.details = details}, succeed);
  }
  ToolRecord record;
  add_reports(record, tools, {.log = read_log()}, 0);
  EXPECT_THAT(tool_text(record), testing::StartsWith("cufault: launches: 2\n"));
  EXPECT_EQ(Json::parse(tool_json(record)).at("launches"), 2);

  // A finding that a shim half logs needs nothing of its host half.
  session.log().add(ToolFinding{.tool = "count", .kind = "many", .message = "too many"});
  add_reports(record = {}, tools, {.log = read_log()}, 0);
  EXPECT_EQ(record.conclusion.exit_code, exit_code::finding);
  EXPECT_THAT(tool_junit(record), testing::HasSubstr(R"(<failure type="many" message="too many")"));
}

}  // namespace
}  // namespace test
}  // namespace cufault::shim
