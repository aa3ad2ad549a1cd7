// Indices that do not fit their table.

#include <numeric>

#include <cufault/ops.hpp>

#include "../support/expectations.hpp"
#include "../support/floats.hpp"

namespace cufault::faults {
namespace {

constexpr std::int64_t width = 8;

}  // namespace

/// A table, some indices into it, and room for their rows.
class Embedding {  // NOLINT(misc-use-internal-linkage): with it, nvcc 12 warns of its lambda.
 public:
  Embedding(Trial& trial, std::int64_t rows, const std::vector<int>& indices)
      : trial_(&trial),
        context_(trial.stream()),
        host_table_(wave({rows, width}, 1)),
        host_indices_(list_of(indices)),
        table_(ops::Type::fp32, host_table_, trial.stream()),
        indices_(ops::Type::int64, host_indices_, trial.stream()),
        output_(unwritten(trial, {std::ssize(indices), width})) {}

  void launch(const std::string& step) {
    trial_->launch(step,
                   [&] { ops::gather(context_, trial_->checks(), table_, indices_, 0, output_); });
  }

  void sync_and_verify() { sync_and_verify(host_indices_); }

  void sync_and_verify(const ops::HostTensor& intended) {
    faults::sync_and_verify(*trial_, output_, ops::reference::gather(host_table_, intended, 0));
  }

 private:
  Trial* trial_;
  ops::Context context_;
  ops::HostTensor host_table_;
  ops::HostTensor host_indices_;
  ops::Tensor table_;
  ops::Tensor indices_;
  ops::Tensor output_;
};

CUFAULT_CASE(token_added_without_growing_embedding, {
    .name = "labels/token_added_without_growing_embedding",
    .mistake = "A padding token is added to the tokenizer, but the embedding gets no row for it.",
    .remedy = "Resize the embedding to the tokenizer's length after adding tokens.",
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .launched_at = "embed the tokens",
                 .check = FailedCheck{.claim = "index < extent", .position = 3, .value = "50257"}},
    .alone = true,  // The stream gate has a deadline.
}) {
  constexpr int padding = 50257;
  Embedding tokens(trial, trial.faulty() ? padding : padding + 1, {464, 3290, 13, padding});
  Embedding positions(trial, 4, {0, 1, 2, 3});
  positions.launch("load the kernel");

  // Without the stream gate, the second launch might or might not see the first kernel's fault.
  trial.close_gate();
  tokens.launch("embed the tokens");
  positions.launch("embed the positions");
  tokens.sync_and_verify();
}

CUFAULT_CASE(position_past_table, {
    .name = "labels/position_past_table",
    .mistake = "A sequence of 513 tokens meets a table of 512 positions.",
    .remedy = "Truncate sequences to the model's length.",
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .check = FailedCheck{.claim = "index < extent", .position = 512, .count = 1}},
}) {
  std::vector<int> sequence(trial.faulty() ? 513 : 512);
  std::iota(sequence.begin(), sequence.end(), 0);
  Embedding positions(trial, 512, sequence);
  positions.launch("launch");
  positions.sync_and_verify();
}

CUFAULT_CASE(unknown_word_as_minus_one, {
    .name = "labels/unknown_word_as_minus_one",
    .mistake = "A word that is not found gets the index -1, which Gather reads as the last row.",
    .remedy = "Give unknown words a row of their own.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  constexpr int unknown = 0;
  Embedding words(trial, 100, {17, trial.faulty() ? -1 : unknown, 42});
  words.launch("launch");
  words.sync_and_verify(list_of<int>({17, unknown, 42}));
}

CUFAULT_CASE(largest_id_as_count, {
    .name = "labels/largest_id_as_count",
    .mistake = "A graph's nodes are summed into max(id) rows, which is one too few.",
    .remedy = "Ids that start at 0 need max(id) + 1 rows.",
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .check = FailedCheck{.claim = "0 <= index < extent", .position = 2, .value = "4"}},
}) {
  const std::vector<int> ids{0, 2, 4, 2, 1};
  const std::int64_t rows = std::ranges::max(ids) + (trial.faulty() ? 0 : 1);
  const ops::HostTensor before = wave({rows, width}, 0);
  const ops::HostTensor messages = wave({std::ssize(ids), width}, 1);
  ops::Tensor sums(ops::Type::fp32, before, trial.stream());
  const ops::Tensor indices(ops::Type::int64, list_of(ids), trial.stream());
  const ops::Tensor source(ops::Type::fp32, messages, trial.stream());
  ops::Context context(trial.stream());
  trial.launch([&] { ops::index_add(context, trial.checks(), sums, indices, 0, source); });
  trial.sync();
  trial.verify("the sums match the CPU's",
               close_to(ops::download(sums, trial.stream()),
                        ops::reference::index_add(before, list_of(ids), 0, messages)));
}

}  // namespace cufault::faults
