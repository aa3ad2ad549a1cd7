#include <cufault/bench.hpp>

// Alone in its file, so a program that has its own main() never pulls it in.
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): cufault reports the abort.
  return cufault::serve_benchmarks({argv + 1, argv + argc});
}
