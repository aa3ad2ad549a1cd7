#include "snapshot/kept_array.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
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

constexpr std::size_t max_name_length = 64;
constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
constexpr std::uint64_t piece_bytes = std::uint64_t{4} << 20U;
constexpr auto types = std::to_array<std::string_view>(
    {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"});
constexpr std::size_t max_dimensions = 32;  // NumPy's limit before its version 2.
constexpr std::uint64_t max_bytes = std::uint64_t{1} << 60U;

/// The size of the elements. Throws std::invalid_argument for a bad type or shape.
std::uint64_t size_of(const std::string& type, const std::vector<std::int64_t>& shape) {
  if (std::ranges::count(types, type) == 0) {
    throw std::invalid_argument(
        concat("a kept buffer's type is '", one_line(type),
               "', and must be one of: ", join({types.begin(), types.end()}, ", ")));
  }
  if (shape.size() > max_dimensions) {
    throw std::invalid_argument(concat("a kept buffer has over ", max_dimensions, " dimensions"));
  }
  std::uint64_t bytes = std::stoull(type.substr(1));
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes) || bytes > max_bytes) {
      throw std::invalid_argument(
          concat("a kept buffer's extent ", extent, " is negative, or makes it too large"));
    }
  }
  return bytes;
}

std::string npy_header(const std::string& type, const std::vector<std::int64_t>& shape) {
  std::string text = "{'descr': '<" + type + "', 'fortran_order': False, 'shape': (";
  for (const std::int64_t extent : shape) {
    text += std::to_string(extent) + ", ";
  }
  text += ")}";

  // The magic, version 1.0, the length in two bytes, and text that ends on a multiple of 64.
  std::string header("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t alignment = 64;
  text.append(alignment - 1 - ((header.size() + 2 + text.size()) % alignment), ' ') += '\n';
  header += static_cast<char>(text.size() % 256);
  header += static_cast<char>(text.size() / 256);
  return header + text;
}

void write_or_throw(int fd, std::string_view bytes) {
  if (!write_all(fd, bytes)) {
    throw std::system_error(errno, std::generic_category(), "cannot write it");
  }
}

}  // namespace

KeptArray::KeptArray(std::string name, const std::string& type,
                     const std::vector<std::int64_t>& shape, const void* data, cudaStream_t stream,
                     int device)
    : name_(std::move(name)),
      bytes_(size_of(type, shape)),
      header_(npy_header(type, shape)),
      data_(static_cast<const char*>(data)),
      stream_(stream),
      device_(device) {
  if (name_.empty() || name_.size() > max_name_length ||
      name_.find_first_not_of(name_letters) != std::string::npos) {
    throw std::invalid_argument(concat("a kept buffer's name is '", one_line(name_),
                                       "', and must be 1 to ", max_name_length,
                                       " letters, digits, '_' and '-'"));
  }
}

void KeptArray::save(const std::filesystem::path& file, Deadline deadline) {
  check(cudaSetDevice(device_), "cudaSetDevice");
  // Otherwise these calls could invalidate a stream capture on another thread.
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
  const std::shared_ptr<void> held(nullptr, [this](void* /*none*/) {
    const std::scoped_lock lock(mutex_);
    --uses_;
    use_ended_.notify_all();
  });
  use();
}

/// Polls, because the stream may never drain.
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
  write_or_throw(fd, header_);
  const Stream own;  // Other threads may keep queueing work on the array's stream.
  std::string piece;
  for (std::uint64_t done = 0; done < bytes_; done += piece.size()) {
    piece.resize(std::min(piece_bytes, bytes_ - done));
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
