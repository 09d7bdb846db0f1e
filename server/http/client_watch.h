#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "base/error.h"

namespace nearjoin::server {

// Stops a request's work when it is no longer worth finishing. It runs on the network thread, so the work
// only has to poll a token.
//
// Only a reset shows that the client has gone. A client that has closed its connection looks just like one
// that has only finished sending. So the watch probes it with a byte, to which a closed one sends a
// reset.
class ClientWatch {
 public:
  // The first look is due this long after the request has arrived, which lets short ones finish in any case.
  static constexpr std::chrono::seconds kGracePeriod{1};

  // The probe tries to write something to the client, and returns whether it did. It does that at most once.
  ClientWatch(const std::atomic<bool>& stopping, std::function<bool()> probe)
      : stopping_(stopping), probe_(std::move(probe)) {}

  // Takes a negative socket for a closed one. Returns how soon to look again.
  std::chrono::milliseconds look(int socket);

  // The first reason stands.
  void stop(const Error& reason);
  const std::optional<Error>& reason() const { return reason_; }

  // Any thread may call this.
  std::stop_token token() const { return source_.get_token(); }

 private:
  const std::atomic<bool>& stopping_;
  std::function<bool()> probe_;
  bool probed_ = false;
  std::optional<Error> reason_;
  std::stop_source source_;
};

}  // namespace nearjoin::server
