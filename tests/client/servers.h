#pragma once

#include <sys/types.h>

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "nearjoin/client.h"

// What the tests of the library talk to. Both listen on a free loopback port.
namespace nearjoin::client {

// A nearjoind on a new folder.
class RealServer {
 public:
  explicit RealServer(const std::vector<std::string>& flags = {});
  ~RealServer();

  void kill();

  std::filesystem::path folder;
  std::string url;

 private:
  pid_t process_ = 0;
};

// Gives one reply to each request, in order, on one connection at a time.
class MockServer {
 public:
  struct Reply {
    std::string bytes;
    bool hangs_up = false;
  };

  // It answers at the end of a request's head if that expects 100-continue, and else at the end of its body.
  explicit MockServer(std::vector<Reply> replies);
  ~MockServer();

  // Until then, connections are refused.
  void listen();
  void await_hang_ups(std::size_t count);
  std::vector<std::string> requests();
  std::size_t connections() const { return connections_; }

  std::string url;

 private:
  void serve(int connection);

  std::vector<Reply> replies_;
  int listener_;
  std::mutex mutex_;
  std::vector<std::string> requests_;
  std::atomic<std::size_t> connections_ = 0;
  std::atomic<std::size_t> hang_ups_ = 0;
  std::thread thread_;
};

inline std::optional<Error> failure_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& failure) {
    return failure;
  }
  return std::nullopt;
}

inline std::optional<ErrorCode> code_of(const std::function<void()>& call) {
  const auto failure = failure_of(call);
  return failure ? std::optional(failure->code()) : std::nullopt;
}

}  // namespace nearjoin::client
