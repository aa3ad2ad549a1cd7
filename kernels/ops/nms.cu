// The boxes are sorted by score, and settled a tile at a time. A tile is compared only with itself
// and with the boxes kept so far, so memory is linear in their number and the host never waits.

#include <cfloat>

#include <cub/device/device_radix_sort.cuh>

#include <cufault/checks.cuh>
#include <cufault/ops/nms.hpp>

#include "arguments.hpp"
#include "device/grid.cuh"
#include "device/integers.cuh"
#include "device/pack.cuh"

namespace cufault::ops {
namespace {

constexpr int tile_boxes = 1024;
constexpr int tile_words = tile_boxes / warp_threads;

struct alignas(16) Box {
  float x1;
  float y1;
  float x2;
  float y2;

  [[nodiscard]] __device__ float area() const { return (x2 - x1) * (y2 - y1); }
};

/// The scratch memory. Arrays have an element for each box, unless they say otherwise.
struct Work {
  int count;
  Box* boxes;
  float* scores;  ///< NaN for a bad box, which the sort then puts first.
  int* indices;
  Box* sorted_boxes;
  float* sorted_scores;
  int* sorted_indices;
  bool* suppressed;  ///< By a kept box of an earlier tile.
  Box* kept_boxes;
  int* kept_count;  ///< One.
  /// Bit b of word (w, i) says that box 32 w + b of the tile is better than box i, and overlaps it.
  unsigned* rivals;
  std::byte* sort_memory;
};

__device__ int place_in_row() {
  return static_cast<int>((blockIdx.x * block_threads) + threadIdx.x);
}

template <Check policy>
__device__ bool is_sound(const Box& box, float score, int position, Checker<policy> checks) {
  return checks.finite(box.x1, position, "x1 is finite") &&
         checks.finite(box.y1, position, "y1 is finite") &&
         checks.between(box.x2, box.x1, FLT_MAX, position, "x1 <= x2, and x2 is finite") &&
         checks.between(box.y2, box.y1, FLT_MAX, position, "y1 <= y2, and y2 is finite") &&
         checks.between(box.area(), 0, FLT_MAX / 2, position, "two such areas fit in a float") &&
         checks.between(score, -infinity, infinity, position, "the score is not NaN");
}

template <class T, Check policy>
__global__ void read_boxes(const T* corners, const T* scores, Work work, IntegerWriter kept,
                           Checker<policy> checks) {
  const int index = place_in_row();
  if (index >= work.count) {
    return;
  }
  const auto corner = [&](int which) { return static_cast<float>(corners[(4 * index) + which]); };
  const Box box{corner(0), corner(1), corner(2), corner(3)};
  const auto score = static_cast<float>(scores[index]);
  work.boxes[index] = box;
  work.scores[index] = is_sound(box, score, index, checks) ? score : not_a_number;
  work.indices[index] = index;
  kept.set(index, -1);
}

__global__ void arrange_boxes(Work work) {
  const int rank = place_in_row();
  if (rank < work.count) {
    work.sorted_boxes[rank] = work.boxes[work.sorted_indices[rank]];
    work.suppressed[rank] = false;
  }
  if (rank == 0) {
    *work.kept_count = 0;
  }
}

/// A bit for each of the first `count` of `others`, up to 32, that overlaps `box` too much.
__device__ unsigned overlaps(const Box& box, const Box* __restrict__ others, int count,
                             float threshold) {
  unsigned bits = 0;
#pragma unroll 8
  for (int bit = 0; bit < min(count, warp_threads); ++bit) {
    const Box other = others[bit];
    const float width = fminf(box.x2, other.x2) - fmaxf(box.x1, other.x1);
    const float height = fminf(box.y2, other.y2) - fmaxf(box.y1, other.y1);
    const float shared = width * height;
    if (width > 0 && height > 0 && shared / (other.area() + box.area() - shared) > threshold) {
      bits |= 1U << bit;
    }
  }
  return bits;
}

/// A thread takes one of the tile's boxes. Rows of the grid take 32 others at a time: the first
/// tile_words rows from the tile itself, and the rest from the kept boxes.
__global__ void compare_tile(Work work, int first, float threshold) {
  const int place = place_in_row();
  if (first + place >= work.count) {
    return;
  }
  const Box box = work.sorted_boxes[first + place];
  const auto row = static_cast<int>(blockIdx.y);
  if (row < tile_words) {
    const int start = row * warp_threads;
    work.rivals[(row * tile_boxes) + place] =
        start < place ? overlaps(box, work.sorted_boxes + first + start, place - start, threshold)
                      : 0;
    return;
  }
  const int kept = *work.kept_count;
  for (int start = (row - tile_words) * warp_threads; start < kept;
       start += (static_cast<int>(gridDim.y) - tile_words) * warp_threads) {
    if (overlaps(box, work.kept_boxes + start, kept - start, threshold) != 0) {
      work.suppressed[first + place] = true;
    }
  }
}

/// Which of a warp's 32 boxes stay. A box depends only on those before it, so each round settles
/// at least one more.
__device__ unsigned settle_warp(bool alive, unsigned rivals) {
  unsigned kept = __ballot_sync(whole_warp, static_cast<int>(alive));
  for (int round = 0; round < warp_threads; ++round) {
    const unsigned next =
        __ballot_sync(whole_warp, static_cast<int>(alive && (rivals & kept) == 0));
    if (next == kept) {
      break;
    }
    kept = next;
  }
  return kept;
}

/// One block, with a thread for each of the tile's boxes. Its warps settle theirs in turn.
__global__ __launch_bounds__(tile_boxes) void settle_tile(Work work, int first, IntegerWriter kept,
                                                          IntegerWriter count) {
  __shared__ Array<unsigned, tile_words> kept_words;
  const auto place = static_cast<int>(threadIdx.x);
  const bool exists = first + place < work.count;
  const bool spoiled = isnan(work.sorted_scores[0]);
  bool alive = exists && !spoiled && !work.suppressed[first + place];
  Array<unsigned, tile_words> rivals;
#pragma unroll
  for (int word = 0; word < tile_words; ++word) {
    rivals[word] = exists ? work.rivals[(word * tile_boxes) + place] : 0;
  }
  const int own_word = place / warp_threads;
  const unsigned rivals_in_warp = exists ? work.rivals[(own_word * tile_boxes) + place] : 0;

  int total = *work.kept_count;
  int slot = 0;
#pragma unroll
  for (int word = 0; word < tile_words; ++word) {
    if (word == own_word) {
      const unsigned settled = settle_warp(alive, rivals_in_warp);
      slot = total + __popc(settled & ((1U << (place % warp_threads)) - 1));
      if (place % warp_threads == 0) {
        kept_words[word] = settled;
      }
    }
    __syncthreads();
    alive = alive && (rivals[word] & kept_words[word]) == 0;
    total += __popc(kept_words[word]);
  }

  if (alive) {
    work.kept_boxes[slot] = work.sorted_boxes[first + place];
    kept.set(slot, work.sorted_indices[first + place]);
  } else if (spoiled && exists) {
    kept.set(first + place, spoiled_index);
  }
  if (place == 0) {
    *work.kept_count = total;
    count.set(0, spoiled ? -1 : total);
  }
}

/// With no `sort_memory`, this only says in `bytes` how much it needs.
void sort_by_score(const Work& work, std::size_t& bytes, cudaStream_t stream) {
  constexpr int key_bits = 32;
  check(cub::DeviceRadixSort::SortPairsDescending(
            work.sort_memory, bytes, work.scores, work.sorted_scores, work.indices,
            work.sorted_indices, work.count, 0, key_bits, stream),
        "nms: sorting the scores");
}

Work allocate(Context& context, int count, std::size_t sort_bytes) {
  Work work{};
  work.count = count;
  const auto each_array = [&](auto visit) {
    visit(work.boxes, count);
    visit(work.scores, count);
    visit(work.indices, count);
    visit(work.sorted_boxes, count);
    visit(work.sorted_scores, count);
    visit(work.sorted_indices, count);
    visit(work.suppressed, count);
    visit(work.kept_boxes, count);
    visit(work.kept_count, 1);
    visit(work.rivals, tile_words * tile_boxes);
    visit(work.sort_memory, sort_bytes);
  };
  const auto padded = [](std::size_t bytes) { return (bytes + 255) / 256 * 256; };
  std::size_t total = 0;
  each_array([&](auto* array, std::size_t size) { total += padded(size * sizeof *array); });
  std::byte* next = context.scratch(total);
  each_array([&]<class T>(T*& array, std::size_t size) {
    array = reinterpret_cast<T*>(std::exchange(next, next + padded(size * sizeof(T))));
  });
  return work;
}

}  // namespace

void nms(Context& context, Checks checks, const Input& boxes, const Input& scores, float threshold,
         const Output& kept, const Output& count) {
  constexpr std::string_view name = "nms";
  const Argument corners = Argument(name, "boxes", boxes).holds_reals().has_rank(2);
  const std::int64_t size = boxes.shape[0];
  corners.has_shape({size, 4});
  if (size > max_boxes) {
    corners.refuse("has more than 2^24 boxes: its shape is " + to_string(boxes.shape));
  }
  const Argument ranking = Argument(name, "scores", scores).has_type(boxes.type).has_shape({size});
  require_between(name, "threshold", threshold, 0, 1);
  const Argument list = Argument(name, "kept", kept).holds_integers().has_shape({size});
  list.is_apart_from(corners).is_apart_from(ranking);
  const Argument total = Argument(name, "count", count).holds_integers().has_shape({});
  total.is_apart_from(corners).is_apart_from(ranking).is_apart_from(list);

  cudaStream_t stream = context.stream();
  if (size == 0) {
    check(cudaMemsetAsync(count.data, 0, count.bytes(), stream), name);
    return;
  }
  Work sizing{};
  sizing.count = static_cast<int>(size);
  std::size_t sort_bytes = 0;
  sort_by_score(sizing, sort_bytes, stream);
  const Work work = allocate(context, sizing.count, sort_bytes);

  const unsigned blocks = divide_up(size, block_threads);
  with_real_type(boxes.type, [&]<class T>(T /*tag*/) {
    with_checker(checks, [&](auto checker) {
      read_boxes<<<blocks, block_threads, 0, stream>>>(static_cast<const T*>(boxes.data),
                                                       static_cast<const T*>(scores.data), work,
                                                       IntegerWriter(kept), checker);
    });
  });
  check(cudaGetLastError(), name);  // CUB would report an unread error as an invalid device.
  sort_by_score(work, sort_bytes, stream);
  arrange_boxes<<<blocks, block_threads, 0, stream>>>(work);
  for (int first = 0; first < work.count; first += tile_boxes) {
    const int kept_rows = std::min(first / warp_threads, 2 * context.multiprocessors());
    const dim3 grid(tile_boxes / block_threads, tile_words + kept_rows);
    compare_tile<<<grid, block_threads, 0, stream>>>(work, first, threshold);
    settle_tile<<<1, tile_boxes, 0, stream>>>(work, first, IntegerWriter(kept),
                                              IntegerWriter(count));
  }
  check(cudaGetLastError(), name);
}

}  // namespace cufault::ops
