#include "storage/upkeep/periodic.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

namespace nearjoin::storage {
namespace {

constexpr std::chrono::milliseconds kPauseAfterFailure{5000};

struct Stopped {};

}  // namespace

Periodic::Periodic(std::string name, std::chrono::milliseconds pause, Chore chore)
    : thread_([name = std::move(name), pause, chore = std::move(chore)](const std::stop_token& stop) {
        std::mutex mutex;
        std::condition_variable_any sleep;
        const QueryContext context{.cancellation = [&] {
          if (stop.stop_requested()) throw Stopped{};
        }};
        while (!stop.stop_requested()) {
          std::chrono::milliseconds next_pause = pause;
          try {
            chore(context);
          } catch (const Stopped&) {
            return;
          } catch (const std::exception& failure) {
            spdlog::error("{} failed, and will be tried again: {}", name, failure.what());
            next_pause = kPauseAfterFailure;
          }
          std::unique_lock lock(mutex);
          sleep.wait_for(lock, stop, next_pause, [] { return false; });
        }
      }) {}

}  // namespace nearjoin::storage
