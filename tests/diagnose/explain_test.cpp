#include <algorithm>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/explain.hpp>
#include <cufault/errors/error_table.hpp>

#include "support/property.hpp"

namespace cufault::explain {
namespace {

Explanation explained(std::string_view log, std::size_t piece_size = std::string_view::npos) {
  Explainer explainer;
  explainer.read_log("log", [&] {
    const std::string_view piece = log.substr(0, piece_size);
    log.remove_prefix(piece.size());
    return piece;
  });
  return explainer.explanation();
}

std::vector<int> codes_in(const std::string& log) {
  std::vector<int> codes;
  for (const LogFinding& finding : explained(log).findings) {
    codes.push_back(finding.code);
  }
  return codes;
}

rc::Gen<std::string> any_report() {
  return rc::gen::element<std::string>(
      "k.cu:3: f: block: [0,0,0], thread: [1,0,0] Assertion `t >= 0 && t < n_classes` failed.\n",
      "CUDA error: an illegal memory access was encountered\n", "cudaMalloc returned 2\n",
      "\x1b[31mCUBLAS_STATUS_INTERNAL_ERROR\x1b[0m\n", "{\"log\": \"CUDA error\\u003a 719\\n\"}\n",
      "NVRM: Xid (PCI:0000:01:00): 79, pid=1\n", "NVRM: Xid (PCI:0000:01:00): 45, pid=1\n",
      "NVRM: Xid (PCI:0000:01:00): 13, pid=1\n", "cudaErrorUnknown\n", "unhandled cuda error\n",
      "cudaErrorCudartUnloading\n", "step 700 on cuda:0\n");
}

TEST(Explain, KnowsEachCodeByItsNameNumberAndMessage) {
  for (const ErrorFacts& facts : error_table().subspan(1)) {
    EXPECT_EQ(codes_in(concat("CUDA error: ", facts.name)), std::vector{facts.code});
    const std::vector<int> by_message = codes_in(concat("CUDA error: ", facts.message));
    ASSERT_EQ(by_message.size(), 1U) << facts.name;
    EXPECT_EQ(find_error(by_message[0])->message, facts.message);
    if (code_for_old_number(facts.code) == 0 && facts.code != 600) {
      EXPECT_EQ(codes_in(concat("CUDA error ", facts.code)), std::vector{facts.code});
    }
  }
}

TEST(Explain, FindsAMessageWhereverItIsWrapped) {
  test::expect_property([] {
    const ErrorFacts facts = *rc::gen::elementOf(error_table().subspan(1));
    const std::string line = concat("RuntimeError: CUDA error: ", facts.message);
    const auto cut = *rc::gen::inRange<std::size_t>(0, line.size());
    RC_ASSERT(codes_in(concat(line.substr(0, cut), "\r\n", line.substr(cut))) == codes_in(line));
  });
}

TEST(Explain, DoesNotDependOnWherePiecesEnd) {
  test::expect_property([] {
    const std::string log = join(*rc::gen::container<std::vector<std::string>>(any_report()), "");
    RC_ASSERT(explained(log, *rc::gen::inRange<std::size_t>(1, 9)) == explained(log));
  });
}

TEST(Explain, CountsAReportOnceAtTheEdgeOfItsWindow) {
  const std::string report = "cudaMemcpy failed: invalid argument\n";
  for (std::size_t shift = 0; shift < report.size(); shift += 5) {
    std::string log(shift, '\n');
    for (int copy = 0; copy < 8000; ++copy) {
      log += report;
    }
    const auto findings = explained(log + "CUDA error 700").findings;
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_EQ(findings[0].count, 8000U);
    EXPECT_EQ(findings[1].first.value_or(Quote{}).line, shift + 8001);
  }
}

TEST(Explain, PutsEachFollowOnErrorAfterARootCause) {
  test::expect_property([] {
    const auto reports = *rc::gen::container<std::vector<std::string>>(any_report());
    const auto findings = explained(join(reports, "")).findings;
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < findings.size(); ++i) {
      const std::size_t cause = findings[i].follows_from.value_or(i);
      RC_ASSERT(cause <= i && !findings[cause].follows_from);
      count += findings[i].count;
    }
    const auto is_error = [](const std::string& line) { return !line.starts_with("step"); };
    RC_ASSERT(count == static_cast<std::uint64_t>(std::ranges::count_if(reports, is_error)));
  });
}

}  // namespace
}  // namespace cufault::explain
