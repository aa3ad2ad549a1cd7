// Indices past the end of an embedding table.

#include <cassert>

#include "../support/fill.cuh"

namespace cufault::faults {
namespace {

__global__ void embed_tokens(const int* table, int vocabulary, const int* tokens, int* embedded) {
  const int token = tokens[threadIdx.x];
  assert(token < vocabulary);
  embedded[threadIdx.x] = table[token];
}

__global__ void embed_positions(const int* table, unsigned positions, int* embedded) {
  if (threadIdx.x >= positions) {
    __trap();
  }
  embedded[threadIdx.x] = table[threadIdx.x];
}

__global__ void activate(int* values) { values[threadIdx.x] = max(values[threadIdx.x], 0); }

}  // namespace

CUFAULT_CASE(token_added_without_growing_embedding, {
    .name = "labels/token_added_without_growing_embedding",
    .mistake = "A padding token is added to the tokenizer, but the embedding gets no row for it.",
    .remedy = "Resize the embedding to the tokenizer's length after adding tokens.",
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .launched_at = "embed",
                 .assertion = DeviceAssert{.condition = "token < vocabulary",
                                           .kernel = "embed_tokens"}},
    .alone = true,  // The gate has a deadline.
}) {
  constexpr int padding_token = 50257;
  const int vocabulary = trial.faulty() ? padding_token : padding_token + 1;
  const Buffer<int> table(std::vector<int>(vocabulary, fill_value), trial.stream());
  const Buffer<int> tokens({464, 3290, 13, padding_token}, trial.stream());
  Buffer<int> embedded = zeros(trial, tokens.size());

  // Without the gate, the second launch might or might not see the first kernel's fault.
  trial.close_gate(embed_tokens, activate);
  trial.launch("embed", [&] {
    embed_tokens<<<1, tokens.size(), 0, trial.stream()>>>(table.data(), vocabulary, tokens.data(),
                                                          embedded.data());
  });
  trial.launch("activate",
               [&] { activate<<<1, tokens.size(), 0, trial.stream()>>>(embedded.data()); });
  sync_and_verify_filled(trial, embedded);
}

CUFAULT_CASE(position_past_table, {
    .name = "labels/position_past_table",
    .mistake = "A sequence of 513 tokens meets a table of 512 positions, in a kernel that traps.",
    .remedy = "Truncate sequences to the model's length, and prefer assert(), which says where.",
    .expected = {.error = cudaErrorLaunchFailure,
                 .point = Point::sync,
                 .sticky = true,
                 .observed_on = {90}},
}) {
  constexpr unsigned positions = 512;
  const unsigned length = trial.faulty() ? positions + 1 : positions;
  const Buffer<int> table(std::vector<int>(positions, fill_value), trial.stream());
  Buffer<int> embedded = zeros(trial, length);
  trial.launch([&] {
    embed_positions<<<1, length, 0, trial.stream()>>>(table.data(), positions, embedded.data());
  });
  sync_and_verify_filled(trial, embedded);
}

}  // namespace cufault::faults
