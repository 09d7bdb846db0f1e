#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>

namespace nearjoin::storage {

// What a write is for, which decides how much of the reserve it may use on a full disk.
enum class Claim : std::uint8_t {
  growth,  // none of it
  upkeep,  // all but what RocksDB needs to flush; for deletes, and for finishing what was accepted before
  drop,    // nearly all
};

// Room on the disk that no other program can take, held as a file beside RocksDB's. New data is admitted only
// while the reserve is whole. When the disk is full, RocksDB's files draw on it, so that deletes, flushes and
// compactions go on, and what they free goes back to it first. Thread-safe.
class Reserve {
 public:
  static constexpr const char* kName = "RESERVE";

  // The more harm a file's failure would do, the more of the reserve it may take.
  enum class Writer : std::uint8_t { compaction, flush, log };

  // Takes over the file if there is one, but makes none yet.
  explicit Reserve(const std::filesystem::path& rocksdb);
  ~Reserve();
  Reserve(const Reserve&) = delete;
  Reserve& operator=(const Reserve&) = delete;

  // While the database opens or closes, every write may use the reserve, and none waits for room.
  void set_serving(bool is_serving);
  // Once free space is no longer ample, the reserve grows with what a flush and a compaction would have to
  // write.
  void resize_for(std::uint64_t write_buffers, std::uint64_t tables);
  void refill();

  // Says whether there is room to write `bytes` now, and `later` bytes that follow from earlier writes.
  bool admit(Claim claim, std::uint64_t bytes, std::uint64_t later);
  // Says whether new data is being refused.
  bool is_disk_full();
  // Returns the free space and the reserve together.
  std::uint64_t room();

  // Call after a write of so many bytes has found the disk full. Returns whether to try it again. If the
  // reserve has no more to give, a compaction gives up, and other writers pause.
  bool draw(Writer writer, std::uint64_t bytes);
  // Says whether a writer has lately gone without room.
  bool is_exhausted();

 private:
  using Clock = std::chrono::steady_clock;

  std::uint64_t free_space() const;
  std::uint64_t wanted() const;
  bool has_room_to_grow(std::uint64_t bytes);
  bool can_draw(std::uint64_t kept);
  void take_free_space();
  bool grow(std::uint64_t bytes);
  bool shrink(std::uint64_t bytes);

  std::mutex mutex_;
  std::condition_variable stopped_;
  std::filesystem::path path_;
  int file_ = -1;
  std::uint64_t least_ = 0;
  std::uint64_t most_ = 0;
  std::uint64_t held_ = 0;
  std::uint64_t write_buffers_ = 0;
  std::uint64_t tables_ = 0;
  bool is_ample_ = false;
  bool is_serving_ = false;
  Clock::time_point exhausted_until_;
  // Free space swings as RocksDB rewrites its files. So that the answer does not swing with it, new data
  // needs more room for a while after a refusal.
  std::uint64_t extra_room_ = 0;
  Clock::time_point wary_until_;
};

// Returns the size of the disk that holds the folder. It is vast if the file system does not say.
std::uint64_t disk_capacity(const std::filesystem::path& folder);

}  // namespace nearjoin::storage
