// A loss with one bad label, from plain C++: the loss is NaN, and the log says why.

#include <cstdint>
#include <iostream>
#include <vector>

#include <cufault/core.hpp>
#include <cufault/ops.hpp>

namespace {

void compute_loss() {
  const cufault::Stream stream;
  const cufault::Buffer<float> logits(std::vector<float>(30), stream.get());
  const cufault::Buffer<std::int64_t> labels({3, 9, 10}, stream.get());
  cufault::Buffer<float> loss(1);

  cufault::ops::Context context(stream.get());
  cufault::CheckLog log;
  cufault::ops::cross_entropy(context, cufault::Checks::soft(log), {logits.data(), {3, 10}},
                              {labels.data(), {3}}, {loss.data(), {}});

  std::cout << "loss " << loss.to_host(stream.get()).front() << '\n';  // This waits for the stream.
  log.throw_if_failed();
}

}  // namespace

int main() {
  try {
    compute_loss();
    return 0;
  } catch (const cufault::CheckError& bad_input) {
    std::cerr << bad_input.what() << '\n';
    return 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
