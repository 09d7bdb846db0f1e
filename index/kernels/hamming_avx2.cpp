#if defined(__x86_64__)

#include <immintrin.h>

#include "index/kernels/hamming_scan.h"

#define NEARJOIN_AVX2 [[gnu::target("avx2,popcnt")]]

namespace nearjoin::index::hamming {
namespace {

constexpr unsigned kLanes = 4;

NEARJOIN_AVX2 __m256i load(const std::uint64_t* words) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words));
}

// How many bits differ in each byte, looked up a nibble at a time.
NEARJOIN_AVX2 __m256i byte_distances(__m256i a, __m256i b) {
  const __m256i table =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  const __m256i nibble = _mm256_set1_epi8(0x0f);
  const __m256i differing = a ^ b;
  return _mm256_add_epi8(_mm256_shuffle_epi8(table, differing & nibble),
                         _mm256_shuffle_epi8(table, _mm256_srli_epi16(differing, 4) & nibble));
}

NEARJOIN_AVX2 __m256i sum_bytes(__m256i bytes) { return _mm256_sad_epu8(bytes, _mm256_setzero_si256()); }

// Gives the lanes a0+a1, b0+b1, a2+a3, b2+b3.
NEARJOIN_AVX2 __m256i add_neighbours(__m256i a, __m256i b) {
  return _mm256_add_epi8(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
}

template <unsigned kWords>
class Avx2Filter : public Filter<kWords> {
 public:
  using Filter<kWords>::Filter;

  NEARJOIN_AVX2 unsigned block(const std::uint64_t* codes) const {
    if constexpr (kWords == 1) {
      return within(byte_distances(load(codes), _mm256_set1_epi64x(static_cast<long long>(*this->query_))));
    } else if constexpr (kWords == 2) {
      const __m256i query =
          _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(this->query_)));
      const __m256i sums =
          add_neighbours(byte_distances(load(codes), query), byte_distances(load(codes + kLanes), query));
      return within(_mm256_permute4x64_epi64(sums, _MM_SHUFFLE(3, 1, 2, 0)));
    } else {
      return tail(codes, kLanes);
    }
  }

  NEARJOIN_AVX2 unsigned tail(const std::uint64_t* codes, unsigned count) const {
    if constexpr (kWords < kLanes) {
      return Filter<kWords>::tail(codes, count);
    } else {
      const __m256i front = add_neighbours(code_bytes(codes, 0, count), code_bytes(codes, 1, count));
      const __m256i back = add_neighbours(code_bytes(codes, 2, count), code_bytes(codes, 3, count));
      return within(_mm256_add_epi8(_mm256_blend_epi32(front, back, 0xf0),
                                    _mm256_permute2x128_si256(front, back, 0x21)));
    }
  }

 private:
  NEARJOIN_AVX2 __m256i code_bytes(const std::uint64_t* codes, unsigned i, unsigned count) const {
    return byte_distances(load(this->code_or_last(codes, i, count)), load(this->query_));
  }

  // Takes a lane of byte distances for each code.
  NEARJOIN_AVX2 unsigned within(__m256i bytes) const {
    const __m256i excess = sum_bytes(bytes) - _mm256_set1_epi64x(this->radius_ + 1LL);
    return _mm256_movemask_pd(_mm256_castsi256_pd(excess));
  }
};

NEARJOIN_AVX2 std::uint32_t wide_distance(const std::uint64_t* a, const std::uint64_t* b, unsigned words) {
  __m256i bytes = _mm256_setzero_si256();  // 64 words add at most 128 to a byte
  unsigned done = 0;
  for (; done + kLanes <= words; done += kLanes) {
    bytes = _mm256_add_epi8(bytes, byte_distances(load(a + done), load(b + done)));
  }
  const __m256i sums = sum_bytes(bytes);
  const __m128i halves = _mm256_castsi256_si128(sums) + _mm256_extracti128_si256(sums, 1);
  return static_cast<std::uint32_t>(halves[0] + halves[1]) + distance(a + done, b + done, words % kLanes);
}

}  // namespace

[[gnu::flatten]] NEARJOIN_AVX2 void scan_avx2(std::span<const Bucket> buckets, CodeLayout layout,
                                              const std::uint64_t* queries, const Distance* radii,
                                              std::vector<Candidate>& out) {
  scan<Avx2Filter, wide_distance>(buckets, layout, queries, radii, out);
}

}  // namespace nearjoin::index::hamming

#endif
