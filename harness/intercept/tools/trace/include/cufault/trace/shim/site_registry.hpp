#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include <cufault/shim/session.hpp>
#include <cufault/trace/shim/operation.hpp>

namespace cufault::shim::tracing {

/// Numbers the program's call sites and threads, and logs each site once.
class SiteRegistry {
 public:
  SiteRegistry(Session& session, TraceCounters& counters)
      : session_(&session), counters_(&counters), origins_(session.stacks()) {}

  /// The calling thread's. It may take the loader's lock, so hold no other.
  Site& site_of(OperationKind kind, const char* function, CUfunction kernel = nullptr) {
    return site_at(session_->stacks().current(), kind, function, kernel);
  }

  Site& site_at(StackId stack, OperationKind kind, const char* function, CUfunction kernel);

  std::uint32_t thread_number();
  void count_stream(const StreamId& stream);

 private:
  Session* session_;
  TraceCounters* counters_;
  OriginTable origins_;
  std::mutex mutex_;
  std::map<std::uint64_t, Site> by_id_;
  std::unordered_map<std::uint64_t, Site*> by_call_;
  std::set<StreamId> streams_;
};

}  // namespace cufault::shim::tracing
