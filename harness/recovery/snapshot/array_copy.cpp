#include "snapshot/array_copy.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/core/error.hpp>
#include <cufault/core/stream.hpp>
#include <cufault/system/descriptor.hpp>

namespace cufault::recovery {

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaError_t code = cudaStreamIsCapturing(stream, &status);
  if (code == cudaErrorStreamCaptureImplicit) {  // The default stream, while another captures.
    static_cast<void>(cudaGetLastError());
    return true;
  }
  return code == cudaSuccess && status != cudaStreamCaptureStatusNone;
}

namespace detail {
namespace {

constexpr std::size_t longest_name = 64;
constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
constexpr std::uint64_t piece_bytes = std::uint64_t{4} << 20U;

void write_or_throw(int fd, std::string_view bytes) {
  if (!write_all(fd, bytes)) {
    throw std::system_error(errno, std::generic_category(), "cannot write it");
  }
}

}  // namespace

KeptArray::KeptArray(std::string name, NpyLayout layout, const void* data, cudaStream_t stream,
                     int device)
    : name_(std::move(name)),
      layout_(std::move(layout)),
      data_(static_cast<const char*>(data)),
      stream_(stream),
      device_(device) {
  if (name_.empty() || name_.size() > longest_name ||
      name_.find_first_not_of(name_letters) != std::string::npos) {
    throw std::invalid_argument(concat("a kept buffer's name is '", one_line(name_),
                                       "', and must be 1 to ", longest_name,
                                       " letters, digits, '_' and '-'"));
  }
}

void KeptArray::save(const std::filesystem::path& file, Deadline deadline) {
  check(cudaSetDevice(device_), "cudaSetDevice");
  // Otherwise these calls could spoil a capture that another thread has open.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  check(cudaThreadExchangeStreamCaptureMode(&mode), "cudaThreadExchangeStreamCaptureMode");
  wait_for_stream(deadline);

  const std::string draft = file.string() + ".part";
  const Descriptor output(or_throw(
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), "cannot write it"));
  try {
    copy_to(output.get(), deadline);
    std::filesystem::rename(draft, file);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

void KeptArray::release() {
  std::unique_lock lock(mutex_);
  is_released_ = true;
  use_ended_.wait_until(lock, last_deadline_, [&] { return uses_ == 0; });
}

void KeptArray::while_held(Deadline deadline, const std::function<void()>& use) {
  {
    const std::scoped_lock lock(mutex_);
    if (std::chrono::steady_clock::now() >= deadline) {
      throw std::runtime_error("the deadline passed");
    }
    if (is_released_) {
      throw std::runtime_error("its owner released it");
    }
    ++uses_;
    last_deadline_ = std::max(last_deadline_, deadline);
  }
  const std::shared_ptr<void> held(nullptr, [this](void* /*none*/) { end_use(); });
  use();
}

void KeptArray::end_use() {
  const std::scoped_lock lock(mutex_);
  --uses_;
  use_ended_.notify_all();
}

/// It polls, because the stream may never drain.
void KeptArray::wait_for_stream(Deadline deadline) {
  while (true) {
    cudaError_t state = cudaSuccess;
    while_held(deadline, [&] {
      if (is_capturing(stream_)) {
        throw std::runtime_error("its stream is being captured");
      }
    });
    while_held(deadline, [&] { state = cudaStreamQuery(stream_); });
    if (state != cudaErrorNotReady) {
      check(state, "cudaStreamQuery");
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void KeptArray::copy_to(int fd, Deadline deadline) {
  write_or_throw(fd, layout_.header());
  const Stream own;  // Other threads may go on queueing work on the array's.
  std::string piece;
  for (std::uint64_t done = 0; done < layout_.bytes(); done += piece.size()) {
    piece.resize(std::min(piece_bytes, layout_.bytes() - done));
    while_held(deadline, [&] {
      check(cudaMemcpyAsync(piece.data(), data_ + done, piece.size(), cudaMemcpyDeviceToHost,
                            own.get()),
            "cudaMemcpyAsync");
      check(cudaStreamSynchronize(own.get()), "cudaStreamSynchronize");
    });
    write_or_throw(fd, piece);
  }
}

}  // namespace detail
}  // namespace cufault::recovery
