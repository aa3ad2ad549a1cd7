#include "fixture.hpp"

namespace cufault::ops::test {
namespace {

using InAGraph = OpsTest;

TEST_F(InAGraph, OperationsAllocateTheirScratchAndReportOnEachReplay) {
  const HostTensor table = random(Type::fp32, {50, 40}, -2, 2);
  const HostTensor boxes{{2, 4}, {0, 0, 4, 4, 0, 0, 4, 3}};
  const Output data = place(Type::fp32, table);
  const Output tokens = allocate(Type::int32, {3});
  const Output labels = place(Type::int32, {{3}, {1, 2, 3}});
  const Output logits = allocate(Type::fp32, {3, 40});
  const Output loss = allocate(Type::fp32, {});
  const Output corners = place(Type::fp32, boxes);
  const Output scores = place(Type::fp32, {{2}, {1, 2}});
  const Output kept = allocate(Type::int32, {2});
  const Output count = allocate(Type::int32, {});

  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  gather(context(), soft(), data, tokens, 0, logits);
  batch_norm(context(), soft(), logits, logits);
  cross_entropy(context(), soft(), logits, labels, loss);
  nms(context(), soft(), corners, scores, 0.5F, kept, count);  // This outgrows the scratch memory.
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamEndCapture(stream(), &graph));
  check(cudaGraphInstantiate(&replay, graph, 0));

  const HostTensor good{{3}, {7, 8, 9}};
  const auto normalised =
      reference::batch_norm(reference::gather(table, good, 0), {{40}, std::vector<double>(40, 1)},
                            {{40}, std::vector<double>(40, 0)});
  for (int round = 0; round < 2; ++round) {
    upload(good, tokens, stream());
    check(cudaGraphLaunch(replay, stream()));
    EXPECT_TRUE(
        agrees(read(loss), reference::cross_entropy(normalised.output, read(labels)), 1e-4));
    EXPECT_TRUE(agrees(read(kept), {{2}, {1, -1}}));
    EXPECT_EQ(report(), "");

    // The NaN row then fails batch norm in all 40 channels, but the report names the cause.
    upload({{3}, {7, 8, 50}}, tokens, stream());
    check(cudaGraphLaunch(replay, stream()));
    EXPECT_TRUE(agrees(read(loss), {{}, {nan}}));
    EXPECT_EQ(
        report(),
        "`-extent <= index < extent` failed at position 2: 50 is outside [-50, 49] (41 failures)");
  }
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
}

}  // namespace
}  // namespace cufault::ops::test
