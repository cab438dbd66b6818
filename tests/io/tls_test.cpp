#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/websocket.hpp>
#include <boost/beast/websocket/ssl.hpp>

#include "io/sockets.hpp"

namespace test {
namespace {

namespace beast = boost::beast;
using WebSocket = beast::websocket::stream<asio::ssl::stream<beast::tcp_stream>, false>;

// Anonymous ciphers need no certificate.
asio::ssl::context tls_context() {
  asio::ssl::context context{asio::ssl::context::tlsv12};
  SSL_CTX_set_cipher_list(context.native_handle(), "AECDH:@SECLEVEL=0");
  return context;
}

// Each end sends and receives at once, in one process. Returns how many of the other's messages were intact.
int converse(WebSocket& stream, int messages) {
  const std::string text(100'000, 'x');
  beast::flat_buffer buffer;
  int unsent = messages;
  int unread = messages;
  int intact = 0;
  PendingIo<std::size_t> reading;
  PendingIo<std::size_t> writing;
  while (unsent + unread > 0) {
    if (!reading && unread > 0) reading = stream.async_read(buffer, use_mailbox);
    if (!writing && unsent > 0) writing = stream.async_write(asio::buffer(text), use_mailbox);
    if (receive<IoDone>().ref == writing.ref()) {
      writing.get();
      --unsent;
    } else {
      intact += reading.get() == text.size() && beast::buffers_to_string(buffer.data()) == text ? 1 : 0;
      buffer.clear();
      --unread;
    }
  }
  return intact;
}

TEST_CASE("a WebSocket over TLS is full duplex in one process, which may be killed or time out while it reads") {
  run_on_each([] {
    asio::ssl::context context = tls_context();
    SocketPair pair;
    const auto [peer, ref] = spawn_monitor([&] {
      WebSocket stream{std::move(pair.far), context};
      stream.next_layer().async_handshake(asio::ssl::stream_base::server, use_process);
      stream.set_option(beast::websocket::stream_base::timeout::suggested(beast::role_type::server));
      stream.async_accept(use_process);
      send(parent(), converse(stream, 30));
      beast::flat_buffer buffer;
      stream.async_read(buffer, use_process);
    });

    WebSocket stream{std::move(pair.near), context};
    beast::get_lowest_layer(stream).expires_after(1min);
    stream.next_layer().async_handshake(asio::ssl::stream_base::client, use_process);
    stream.async_handshake("localhost", "/", use_process);
    CHECK(converse(stream, 30) == 30);
    CHECK(receive<int>() == 30);

    REQUIRE(comes_to_wait_for_io(peer));
    beast::flat_buffer buffer;
    CHECK(error_of([&] { stream.async_read(buffer, use_process(5ms)); }) == asio::error::timed_out);
    kill(peer);
    CHECK(await_down(ref) == Kind::killed);
  });
}

}  // namespace
}  // namespace test
