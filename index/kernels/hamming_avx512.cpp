#if defined(__x86_64__)

// g++ 12 takes the undefined vectors inside its own AVX-512 intrinsics for mistakes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "index/kernels/hamming_scan.h"

#define NEARJOIN_AVX512 [[gnu::target("avx512bw,bmi2,popcnt")]]
#define NEARJOIN_VPOPCNT [[gnu::target("avx512bw,avx512vpopcntdq,bmi2,popcnt")]]

namespace nearjoin::index::hamming {
namespace {

constexpr unsigned kLanes = 8;
constexpr std::uintptr_t kCacheLine = 64;

// Two ways to count the bits in which lanes differ. Counts can be added to each other, up to 31 of them,
// before `totals` makes a number of each lane.
struct ByNibbles {
  NEARJOIN_AVX512 static __m512i counts(__m512i a, __m512i b) {
    const __m512i table = _mm512_set4_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100);
    const __m512i nibble = _mm512_set1_epi8(0x0f);
    const __m512i differing = a ^ b;
    return _mm512_add_epi8(_mm512_shuffle_epi8(table, differing & nibble),
                           _mm512_shuffle_epi8(table, _mm512_srli_epi16(differing, 4) & nibble));
  }
  NEARJOIN_AVX512 static __m512i totals(__m512i counts) {
    return _mm512_sad_epu8(counts, _mm512_setzero_si512());
  }
};

struct ByLanes {
  NEARJOIN_VPOPCNT static __m512i counts(__m512i a, __m512i b) { return _mm512_popcnt_epi64(a ^ b); }
  NEARJOIN_AVX512 static __m512i totals(__m512i counts) { return counts; }
};

// Gives the lanes a0+a1, a2+a3, ... b6+b7.
NEARJOIN_AVX512 __m512i add_neighbours(__m512i a, __m512i b) {
  return _mm512_add_epi64(_mm512_permutex2var_epi64(a, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), b),
                          _mm512_permutex2var_epi64(a, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), b));
}

NEARJOIN_AVX512 __m256i load_half(const std::uint64_t* words) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words));
}

template <class Counter, unsigned kWords>
class Avx512Filter : public Filter<kWords> {
 public:
  static constexpr unsigned kBlock = kLanes;
  static constexpr unsigned kTail = kWords == 1 ? kLanes : Filter<kWords>::kTail;

  using Filter<kWords>::Filter;

  NEARJOIN_AVX512 unsigned block(const std::uint64_t* codes) const { return within(folded<kWords>(codes)); }

  NEARJOIN_AVX512 unsigned tail(const std::uint64_t* codes, unsigned count) const {
    if constexpr (kWords == 1) {
      // Even a masked load waits for every cache line that it spans, so it starts early if the codes lie in
      // one.
      const auto address = reinterpret_cast<std::uintptr_t>(codes);
      const auto last_line = reinterpret_cast<std::uintptr_t>(codes + count - 1) & -kCacheLine;
      const auto early = static_cast<unsigned>((address - std::min(address, last_line)) / sizeof(*codes));
      const __mmask8 lanes = _bzhi_u32(~0U, count) << early;
      return within(Counter::counts(_mm512_maskz_loadu_epi64(lanes, codes - early), query()), lanes) >> early;
    } else if constexpr (kWords == 4) {
      const __m512i halves = add_neighbours(two_codes(codes, 0, count), two_codes(codes, 2, count));
      return within(add_neighbours(halves, halves));
    } else {
      return Filter<kWords>::tail(codes, count);
    }
  }

 private:
  // The query, as many times as fit.
  NEARJOIN_AVX512 __m512i query() const {
    if constexpr (kWords == 1) {
      return _mm512_set1_epi64(static_cast<long long>(*this->query_));
    } else if constexpr (kWords == 2) {
      return _mm512_broadcast_i32x4(_mm_loadu_si128(reinterpret_cast<const __m128i*>(this->query_)));
    } else {
      return _mm512_broadcast_i64x4(load_half(this->query_));
    }
  }

  // The counts of kVectors vectors, each run of kVectors lanes added into one.
  template <unsigned kVectors>
  NEARJOIN_AVX512 __m512i folded(const std::uint64_t* words) const {
    if constexpr (kVectors == 1) {
      return Counter::counts(_mm512_loadu_si512(words), query());
    } else {
      return add_neighbours(folded<kVectors / 2>(words), folded<kVectors / 2>(words + kVectors / 2 * kLanes));
    }
  }

  NEARJOIN_AVX512 __m512i two_codes(const std::uint64_t* codes, unsigned first, unsigned count) const {
    const __m512i low = _mm512_castsi256_si512(load_half(this->code_or_last(codes, first, count)));
    return Counter::counts(_mm512_inserti64x4(low, load_half(this->code_or_last(codes, first + 1, count)), 1),
                           query());
  }

  // Takes a lane of counts for each code.
  NEARJOIN_AVX512 unsigned within(__m512i counts, __mmask8 lanes = 0xff) const {
    return _mm512_mask_cmple_epu64_mask(lanes, Counter::totals(counts), _mm512_set1_epi64(this->radius_));
  }
};

template <unsigned kWords>
using NibbleFilter = Avx512Filter<ByNibbles, kWords>;
template <unsigned kWords>
using LaneFilter = Avx512Filter<ByLanes, kWords>;

template <class Counter>
NEARJOIN_AVX512 std::uint32_t wide_distance(const std::uint64_t* a, const std::uint64_t* b, unsigned words) {
  __m512i counts = _mm512_setzero_si512();
  unsigned done = 0;
  for (; done + kLanes <= words; done += kLanes) {
    counts =
        _mm512_add_epi64(counts, Counter::counts(_mm512_loadu_si512(a + done), _mm512_loadu_si512(b + done)));
  }
  return static_cast<std::uint32_t>(_mm512_reduce_add_epi64(Counter::totals(counts))) +
         distance(a + done, b + done, words % kLanes);
}

}  // namespace

[[gnu::flatten]] NEARJOIN_AVX512 void scan_avx512(std::span<const Bucket> buckets, CodeLayout layout,
                                                  const std::uint64_t* queries, const Distance* radii,
                                                  std::vector<Candidate>& out) {
  scan<NibbleFilter, wide_distance<ByNibbles>>(buckets, layout, queries, radii, out);
}

[[gnu::flatten]] NEARJOIN_VPOPCNT void scan_vpopcnt(std::span<const Bucket> buckets, CodeLayout layout,
                                                    const std::uint64_t* queries, const Distance* radii,
                                                    std::vector<Candidate>& out) {
  scan<LaneFilter, wide_distance<ByLanes>>(buckets, layout, queries, radii, out);
}

}  // namespace nearjoin::index::hamming

#endif
