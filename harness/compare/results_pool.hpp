#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <set>

#include <cufault/compare/stored_record.hpp>

namespace cufault {

/// Keeps one copy of each result, so that a record costs only what is its own, and one copy of
/// equal lists. Thread-safe.
class ResultsPool {
 public:
  /// The pool's copy of `results`, which may outlive the pool.
  std::shared_ptr<const StoredResults> share(const StoredResults& results);

 private:
  struct ByAddresses {
    bool operator()(const StoredResults& left, const StoredResults& right) const {
      const auto address = [](const StoredResult& result) { return &result; };
      return std::ranges::lexicographical_compare(left, right, {}, address, address);
    }
  };

  struct Copies {
    std::set<StoredResult> results;
    std::set<StoredResults, ByAddresses> lists;
  };

  std::mutex mutex_;
  std::shared_ptr<Copies> copies_ = std::make_shared<Copies>();
};

}  // namespace cufault
