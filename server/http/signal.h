#pragma once

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <memory>

namespace nearjoin::server {

// Wakes a coroutine from any thread.
class Signal : public std::enable_shared_from_this<Signal> {
 public:
  explicit Signal(const boost::asio::any_io_executor& executor) : executor_(executor), timer_(executor) {}

  void set() {
    boost::asio::post(executor_, [self = shared_from_this()] {
      self->is_set_ = true;
      self->timer_.cancel();
    });
  }

  // Returns false if the time has come first.
  boost::asio::awaitable<bool> wait_until(std::chrono::steady_clock::time_point time) {
    if (is_set_) co_return true;
    timer_.expires_at(time);
    co_await timer_.async_wait(boost::asio::as_tuple(boost::asio::use_awaitable));
    co_return is_set_;
  }

 private:
  boost::asio::any_io_executor executor_;
  boost::asio::steady_timer timer_;
  bool is_set_ = false;
};

}  // namespace nearjoin::server
