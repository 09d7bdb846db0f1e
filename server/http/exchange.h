#pragma once

#include <boost/beast/core/flat_buffer.hpp>

#include "server/http/connections.h"
#include "server/http/transport.h"

namespace nearjoin::server {

// What lasts from one request to the next.
struct Connection {
  Connection(boost::asio::ip::tcp::socket socket, Service& shared, Slot taken,
             std::unordered_set<Connection*>& all)
      : slot(std::move(taken)),
        stream(std::move(socket),
               shared.options.certificate ? shared.options.certificate->context() : nullptr),
        service(shared),
        listed_in(all) {
    listed_in.insert(this);
  }
  ~Connection() { listed_in.erase(this); }

  // Returns the stream with a fresh deadline for what follows.
  Transport& timed() {
    constexpr std::chrono::seconds kTimeToTurnAway{2};
    stream.expires_after(slot.turned_away.empty() ? service.options.timeout : kTimeToTurnAway);
    return stream;
  }

  Slot slot;
  Transport stream;
  Service& service;
  std::unordered_set<Connection*>& listed_in;
  boost::beast::flat_buffer unparsed;
  std::uint64_t counted_beyond = 0;  // bytes that the slot has for a large head
  bool idle = true;                  // No request is under way.
};

// Reads one request and answers it. Returns whether the connection can carry another.
boost::asio::awaitable<bool> run_exchange(Connection& connection);

}  // namespace nearjoin::server
