#include "server/http/port.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <fcntl.h>

#include <thread>

#include "base/input_error.h"

namespace ownerguard {

using boost::asio::ip::tcp;

struct Port::Acceptor {
  boost::system::error_code listen(const std::string& host, int port) {
    boost::system::error_code error;
    for (const auto& entry :
         tcp::resolver(context).resolve(host, std::to_string(port), tcp::resolver::numeric_service, error)) {
      try {
        socket = tcp::acceptor(context, entry.endpoint().protocol());
        ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
        socket.set_option(tcp::acceptor::reuse_address(true));
        // Connections inherit it. Otherwise an answer can wait 40 ms for an acknowledgement.
        socket.set_option(tcp::no_delay(true));
        if (entry.endpoint().address().is_v6()) {
          socket.set_option(boost::asio::ip::v6_only(false));
        }
        socket.bind(entry);
        socket.listen();
        return {};
      } catch (const boost::system::system_error& failure) {
        error = failure.code();
      }
      if (error == boost::asio::error::address_in_use) {
        break;
      }
    }
    return error;
  }

  boost::asio::io_context context;
  tcp::acceptor socket{context};
};

Port::Port(Address address) : address_(std::move(address)), acceptor_(std::make_unique<Acceptor>()) {
  auto error = acceptor_->listen(address_.host.empty() ? "::" : address_.host, address_.port);
  if (address_.host.empty() && error && error != boost::asio::error::address_in_use) {
    error = acceptor_->listen("0.0.0.0", address_.port);
  }
  if (error) {
    throw InputError("cannot listen on " + address_.text() + ": " + error.message());
  }
  address_.port = acceptor_->socket.local_endpoint().port();
}

Port::~Port() = default;

std::optional<int> Port::accept() {
  while (!isShut_) {
    boost::system::error_code error;
    if (tcp::socket socket = acceptor_->socket.accept(error); !error) {
      return socket.release();
    }
    // Every error here passes, such as running out of descriptors.
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return {};
}

void Port::shut() {
  isShut_ = true;
  ::shutdown(acceptor_->socket.native_handle(), SHUT_RDWR);
}

}  // namespace ownerguard
