// Indices past the end of an embedding table.

#include <numeric>

#include <cufault/ops.hpp>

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

  void sync_and_verify() {
    trial_->sync();
    trial_->verify("the rows match the CPU's",
                   close_to(ops::download(output_, trial_->stream()),
                            ops::reference::gather(host_table_, host_indices_, 0)));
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
    .alone = true,  // The gate has a deadline.
}) {
  constexpr int padding = 50257;
  Embedding tokens(trial, trial.faulty() ? padding : padding + 1, {464, 3290, 13, padding});
  Embedding positions(trial, 4, {0, 1, 2, 3});
  positions.launch("load the kernel");

  // Without the gate, the second launch might or might not see the first kernel's fault.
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

}  // namespace cufault::faults
