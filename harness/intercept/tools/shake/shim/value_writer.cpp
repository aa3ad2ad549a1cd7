#include "value_writer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/shim/downloads.hpp>
#include <cufault/system/descriptor.hpp>

namespace cufault::shim::shaking {

void ValueWriter::add_download(const tracing::Operation& operation, std::size_t index) {
  constexpr std::size_t pieces = 64;
  constexpr std::size_t piece_bytes = 1024;
  constexpr std::size_t max_bytes_in_all = 32U << 20U;
  constexpr std::size_t overhead = 256;  // Of each download, in the host half's memory.
  if (download_bytes_ > max_bytes_in_all) {
    return;
  }
  // Pieces from its start to its very end, where most mistakes are.
  const CopyRegion& region = operation.downloads[index]->region;
  const std::size_t all_bytes = region.width * region.rows * region.slices;
  const std::size_t skipped = all_bytes - std::min(all_bytes, pieces * piece_bytes);
  std::string bytes;
  std::size_t row_start = 0;
  for_each_row(region, [&](std::span<std::byte> row) {
    for (std::size_t piece = bytes.size() / piece_bytes; piece < pieces; ++piece) {
      const std::size_t gaps = (skipped * piece / (pieces - 1)) / sizeof(double) * sizeof(double);
      const std::size_t from = bytes.size() + gaps - row_start;
      const std::size_t wanted = ((piece + 1) * piece_bytes) - bytes.size();
      if (from >= row.size()) {
        break;
      }
      bytes.append(reinterpret_cast<const char*>(&row[from]), std::min(wanted, row.size() - from));
    }
    row_start += row.size();
  });
  download_bytes_ += bytes.size() + overhead;
  add(operation, static_cast<std::uint32_t>(index), bytes);
}

void ValueWriter::add_wanted_buffers(const tracing::Operation& operation, CUstream side_stream) {
  constexpr std::size_t max_bytes = 16U << 20U;
  for (std::size_t at = 0; at + 3 <= wanted_.size(); at += 3) {
    const auto target =
        std::ranges::find(operation.targets, wanted_[at + 2], &tracing::Target::offset);
    if (wanted_[at] != operation.site->id || wanted_[at + 1] != operation.occurrence ||
        target == operation.targets.end()) {
      continue;
    }
    std::string bytes(std::min(target->buffer->bytes, max_bytes), '\0');
    if (driver().cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(bytes.data()), target->buffer->start,
                               bytes.size(), side_stream) == CUDA_SUCCESS &&
        driver().cuStreamSynchronize(side_stream) == CUDA_SUCCESS) {
      add(operation, target->offset, bytes);
    }
  }
}

void ValueWriter::add(const tracing::Operation& operation, std::uint32_t offset,
                      const std::string& bytes) {
  const ValuesHeader header{operation.site->id, operation.occurrence, offset, bytes.size()};
  const std::string path = log_->folder() / concat(ValuesHeader::file_prefix, getpid());
  const std::scoped_lock lock(mutex_);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!write_all(file.get(),
                 std::string(reinterpret_cast<const char*>(&header), sizeof header) + bytes)) {
    log_->add(ShimError{"values could not be written: TMPDIR may be full"});
  }
}

}  // namespace cufault::shim::shaking
