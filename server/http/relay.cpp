#include "server/http/relay.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include <array>

namespace ownerguard {
namespace {

using boost::asio::ip::tcp;

void copyAll(tcp::socket& from, tcp::socket& to) {
  std::array<char, 32UL << 10U> buffer{};
  for (boost::system::error_code error; !error;) {
    if (const std::size_t size = from.read_some(boost::asio::buffer(buffer), error); !error) {
      boost::asio::write(to, boost::asio::buffer(buffer, size), error);
    }
  }
  ::shutdown(to.native_handle(), SHUT_RDWR);
}

void carry(int accepted, int toPort) try {
  boost::asio::io_context context;
  tcp::socket client(context, tcp::v4(), accepted);
  tcp::socket server(context);
  server.connect({boost::asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(toPort)});
  server.set_option(tcp::no_delay(true));
  const std::jthread back([&] { copyAll(server, client); });
  copyAll(client, server);
} catch (const boost::system::system_error&) {
  return;  // The client sees its connection closed.
}

}  // namespace

void Relay::open() {
  acceptor_ = std::jthread([this] {
    while (const auto client = port_.accept()) {
      std::thread(carry, *client, toPort_).detach();
    }
  });
}

}  // namespace ownerguard
