#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <cuda_runtime_api.h>

#include <cufault/core/check_failure.hpp>

// How any number of threads agree on one offender, without a lock and in whatever order they come.
//
// Each offender has a rank, and the highest wins. Its description is too large for one atomic, so
// it is cut into 4-bit pieces, and each piece is raised into a word of its own with the rank in the
// upper 60 bits. Every word therefore ends up holding the winner's piece. Only a thread that raised
// the best rank writes at all, so no two descriptions share a rank.

namespace cufault::detail {

using Word = unsigned long long;  // What CUDA's 64-bit atomics take.

enum class ValueKind : std::uint32_t { int64, float32, float64 };

inline constexpr int text_bytes = 64;

/// The layout of a description. Values are the bits of an int64, or of a double.
struct Offender {
  std::int64_t position;
  Word value;
  Word low;
  Word high;
  std::uint32_t line;
  ValueKind kind;
  std::array<char, text_bytes> claim;
  std::array<char, text_bytes> file;
};

/// Lives in device memory. All zeros, but for `alarm`, until a check fails.
struct CheckRecord {
  volatile int* alarm;  ///< In host memory, so that the host can look without a CUDA call.
  Word count;
  Word best_rank;
  Word pieces[2 * sizeof(Offender)];  // NOLINT(modernize-avoid-c-arrays): indexed on the device.
};

inline constexpr std::uint32_t last_ranked_launch = 0xFFFE;
inline constexpr Word last_ranked_position = (Word{1} << 36U) - 1;

/// Higher for an earlier launch, then for a lower position, then by the line. Never 0.
__host__ __device__ inline Word rank_of(std::uint32_t launch, std::int64_t position, int line) {
  const auto place = static_cast<Word>(position);
  const Word order = (Word{launch} << 44U) |
                     ((place < last_ranked_position ? place : last_ranked_position) << 8U) |
                     (static_cast<Word>(line) & 0xFFU);
  return ((Word{1} << 60U) - 1) - order;
}

/// Writes the fields of one description. `Raise` is an atomic maximum.
template <class Raise>
class OffenderWriter {
 public:
  __host__ __device__ OffenderWriter(CheckRecord& record, Word rank, Raise raise)
      : next_(record.pieces), rank_(rank), raise_(raise) {}

  // The loops stay rolled, because every kernel with a soft check carries a copy of this code.

  __host__ __device__ void number(Word bits, int bytes) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int piece = 0; piece < 2 * bytes; ++piece, bits >>= 4U) {
      raise_(next_++, (rank_ << 4U) | (bits & 0xFU));
    }
  }

  __host__ __device__ void start_of(const char* text) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int index = 0; index < text_bytes; ++index) {
      number(*text == '\0' ? 0 : static_cast<unsigned char>(*text++), 1);
    }
  }

  __host__ __device__ void end_of(const char* text) {
    int length = 0;
    while (text[length] != '\0') {
      ++length;
    }
    start_of(length > text_bytes ? text + (length - text_bytes) : text);
  }

 private:
  Word* next_;
  Word rank_;
  Raise raise_;
};

/// An offender, as a kernel knows it.
struct Offence {
  const char* claim;
  const char* file;
  int line;
  ValueKind kind;
  std::int64_t position;
  Word value;
  Word low;
  Word high;
};

/// Describes the offence in the record, unless one that ranks as high is there already.
template <class Raise>
__host__ __device__ void offer(CheckRecord& record, std::uint32_t launch, const Offence& offence,
                               Raise raise) {
  const Word rank = rank_of(launch, offence.position, offence.line);
  if (raise(&record.best_rank, rank) >= rank) {
    return;
  }
  OffenderWriter<Raise> write(record, rank, raise);
  write.number(static_cast<Word>(offence.position), sizeof(Offender::position));
  write.number(offence.value, sizeof(Offender::value));
  write.number(offence.low, sizeof(Offender::low));
  write.number(offence.high, sizeof(Offender::high));
  write.number(static_cast<Word>(offence.line), sizeof(Offender::line));
  write.number(static_cast<Word>(offence.kind), sizeof(Offender::kind));
  write.start_of(offence.claim);
  write.end_of(offence.file);
  *record.alarm = 1;
}

inline CheckedValue read_value(ValueKind kind, Word bits) {
  if (kind == ValueKind::int64) {
    return static_cast<std::int64_t>(bits);
  }
  double real = 0;
  std::memcpy(&real, &bits, sizeof real);
  return kind == ValueKind::float32 ? CheckedValue(static_cast<float>(real)) : CheckedValue(real);
}

inline CheckFailure read_failure(const CheckRecord& record) {
  std::array<unsigned char, sizeof(Offender)> bytes{};
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    bytes[index] = static_cast<unsigned char>((record.pieces[2 * index] & 0xFU) |
                                              ((record.pieces[(2 * index) + 1] & 0xFU) << 4U));
  }
  Offender offender{};
  std::memcpy(&offender, bytes.data(), sizeof offender);
  const auto text = [](const auto& padded) {
    return std::string(padded.begin(), std::find(padded.begin(), padded.end(), '\0'));
  };
  return {text(offender.claim),
          text(offender.file),
          static_cast<int>(offender.line),
          offender.position,
          read_value(offender.kind, offender.value),
          read_value(offender.kind, offender.low),
          read_value(offender.kind, offender.high),
          record.count};
}

}  // namespace cufault::detail
