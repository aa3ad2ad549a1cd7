#include "stream_marks.hpp"

#include <algorithm>
#include <utility>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {

Mark::~Mark() {
  if (const std::scoped_lock lock(spare->mutex); event != nullptr) {
    spare->events.push_back(event);
  }
}

void add_mark(Marks& marks, const MarkPointer& mark) {
  if (std::ranges::count(marks, mark) > 0) {
    return;
  }
  // An open mark stays, since it may be closed after a later one if threads share the stream.
  const auto known = std::ranges::find_if(marks, [&](const MarkPointer& each) {
    return each->stream == mark->stream && !each->is_open;
  });
  if (known == marks.end()) {
    marks.push_back(mark);
  } else if (mark->is_open || (*known)->operations < mark->operations) {
    *known = mark;
  }
}

void move_marks(Marks& from, Marks& to) {
  if (to.empty()) {
    std::swap(from, to);
  }
  for (const MarkPointer& mark : from) {
    add_mark(to, mark);
  }
  from.clear();
}

bool has_open_mark(const Marks& marks) {
  return std::ranges::any_of(marks, [](const MarkPointer& mark) { return mark->is_open.load(); });
}

MarkPointer StreamMarks::record(CUstream stream, WorkKind kind) {
  const StreamId id(stream);
  std::unique_lock lock(mutex_);
  auto mark = std::make_shared<Mark>(id, kind, contexts_[id.context].spare);
  lock.unlock();  // The driver blocks while the stream's queue is full.
  close(*mark);
  if (kind != WorkKind::other) {
    lock.lock();
    add_mark(contexts_[id.context].latest_kernels, mark);
  }
  return mark;
}

std::shared_ptr<Mark> StreamMarks::open(const StreamId& stream, WorkKind kind) {
  const std::scoped_lock lock(mutex_);
  ContextMarks& context = contexts_[stream.context];
  auto mark = std::make_shared<Mark>(stream, kind, context.spare);
  if (kind != WorkKind::check) {
    add_mark(context.latest_kernels, mark);
  }
  return mark;
}

void StreamMarks::close(Mark& mark) const {
  CUstream stream = mark.stream.stream;
  SpareEvents& spare = *mark.spare;
  // A place of its own: another thread's wait may cover the program's work, and not the check.
  mark.operations = streams_->add_own_work(stream).operations;
  if (const std::scoped_lock lock(spare.mutex); !spare.events.empty()) {
    mark.event = spare.events.back();
    spare.events.pop_back();
  }
  if (mark.event == nullptr) {
    driver().cuEventCreate(&mark.event, CU_EVENT_DISABLE_TIMING);
  }
  if (mark.event != nullptr &&
      (is_capturing(stream) || driver().cuEventRecord(mark.event, stream) != CUDA_SUCCESS)) {
    const std::scoped_lock lock(spare.mutex);
    spare.events.push_back(std::exchange(mark.event, nullptr));
  }
  mark.is_open = false;
  mark.is_open.notify_all();
}

void StreamMarks::add_latest_kernels(Marks& marks, CUcontext context) {
  const std::scoped_lock lock(mutex_);
  Marks& latest = contexts_[context].latest_kernels;
  std::erase_if(latest, [&](const MarkPointer& mark) { return has_finished(*mark, false); });
  for (const MarkPointer& mark : latest) {
    add_mark(marks, mark);
  }
}

bool StreamMarks::has_finished(const Mark& mark, bool may_ask) const {
  if (mark.is_open) {
    return false;
  }
  if (mark.has_finished || streams_->has_finished(mark.position())) {
    return mark.has_finished = true;
  }
  if (!may_ask || mark.event == nullptr) {
    return false;
  }
  const ScopedContext scope;
  return mark.has_finished = driver().cuEventQuery(mark.event) == CUDA_SUCCESS;
}

bool StreamMarks::precedes(const Mark& mark, const StreamId& stream, bool may_ask) const {
  return mark.stream == stream ||
         (!mark.is_open &&
          (streams_->precedes(mark.position(), stream.stream) || has_finished(mark, may_ask)));
}

void StreamMarks::order_before(const Mark& mark, CUstream stream) {
  if (mark.event == nullptr || driver().cuStreamWaitEvent(stream, mark.event, 0U) != CUDA_SUCCESS) {
    const ScopedContext scope(mark.stream.context);
    driver().cuCtxSynchronize();
  }
}

void StreamMarks::wait_for(const Marks& marks) const {
  for (const MarkPointer& mark : marks) {
    if (!has_finished(*mark, false)) {
      const ScopedContext scope(mark->stream.context);
      // An error also means that the work will do no more.
      static_cast<void>(mark->event != nullptr ? driver().cuEventSynchronize(mark->event)
                                               : driver().cuCtxSynchronize());
      mark->has_finished = true;
    }
  }
}

void StreamMarks::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  contexts_.erase(ended);
}

}  // namespace cufault::shim
