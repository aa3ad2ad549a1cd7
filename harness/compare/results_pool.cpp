#include "results_pool.hpp"

namespace cufault {

std::shared_ptr<const StoredResults> ResultsPool::share(const StoredResults& results) {
  const std::scoped_lock lock(mutex_);
  StoredResults list;
  list.reserve(results.size());
  for (const StoredResult& result : results) {
    list.emplace_back(*copies_->results.insert(result).first);
  }
  return {copies_, &*copies_->lists.insert(std::move(list)).first};
}

}  // namespace cufault
