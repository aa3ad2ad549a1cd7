// cufault::ops behind one C function, so that tests/gpu/test_pytorch.py can compare it with
// PyTorch.

#include <iostream>
#include <span>
#include <string_view>

#include <cufault/ops.hpp>

namespace {

using namespace cufault;
using namespace cufault::ops;

struct Passed {
  void* data;
  const std::int64_t* shape;
  int rank;
  int type;
};

void call(Context& context, Checks checks, std::string_view name, const std::vector<Output>& t,
          double option) {
  const auto whole = static_cast<int>(option);
  if (name == "cross_entropy") {
    cross_entropy(context, checks, t[0], t[1], t[2], {.reduction = static_cast<Reduction>(whole)});
  } else if (name == "binary_cross_entropy") {
    binary_cross_entropy(context, checks, t[0], t[1], t[2], static_cast<Reduction>(whole));
  } else if (name == "gather") {
    gather(context, checks, t[0], t[1], whole, t[2]);
  } else if (name == "index_add") {
    index_add(context, checks, t[0], t[1], whole, t[2]);
  } else if (name == "batch_norm") {
    batch_norm(context, checks, t[0], t[1], {t[2], t[3], t[4], t[5]});
  } else {
    nms(context, checks, t[0], t[1], static_cast<float>(option), t[2], t[3]);
  }
}

}  // namespace

/// Runs an operation with soft checks on the default stream, and waits. Gives 0 if all went well.
extern "C" int run_operation(const char* name, const Passed* passed, std::size_t count,
                             double option) {
  try {
    std::vector<Output> tensors;
    for (const Passed& each : std::span(passed, count)) {
      tensors.emplace_back(each.data, static_cast<Type>(each.type),
                           Shape(each.shape, each.shape + each.rank));
    }
    Context context(nullptr);
    CheckLog log;
    call(context, Checks::soft(log), name, tensors, option);
    check(cudaDeviceSynchronize());
    log.throw_if_failed();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
