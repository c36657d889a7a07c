#include "test/providers/soft/socket.h"

#include "test/providers/soft/ring_layout.h"
#include "test/support/process.h"
#include "test/support/suite.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/un.h>

struct sockaddr_in socket_address(const struct side *side, uint16_t port)
{
	struct sockaddr_in address = *(const struct sockaddr_in *)address_of(side);

	require(address.sin_family == AF_INET);
	address.sin_port = htons(port);
	return address;
}

static int prepare(int socket)
{
	const struct timeval timeout = { .tv_sec = TEST_TIMEOUT / SECOND };

	close_at_end(socket);
	require(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0);
	require(setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0);
	return socket;
}

static int prepare_tcp(int socket)
{
	require(setsockopt(prepare(socket), IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0);
	return socket;
}

static int new_socket(void)
{
	return prepare_tcp(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

int try_tcp_connect(struct sockaddr_in address)
{
	const int socket = new_socket();

	if (connect(socket, (struct sockaddr *)&address, sizeof(address)) == 0)
		return socket;
	assert_int_equal(errno, ECONNREFUSED);
	return -1;
}

int tcp_connect(const struct side *server)
{
	const int socket = try_tcp_connect(socket_address(server, (uint16_t)server->qualifier));

	require(socket >= 0);
	return socket;
}

int unix_connect(const struct side *server)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const int local = prepare(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
	const int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "dapl-soft/%s/127.0.0.1/%u",
				    ring_layout, (uint16_t)server->qualifier);
	const size_t size = offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length;

	require(connect(local, (struct sockaddr *)&address, (socklen_t)size) == 0);
	return local;
}

int listen_at(struct sockaddr_in *address)
{
	const int socket = new_socket();

	address->sin_port = 0;
	require(bind(socket, (struct sockaddr *)address, sizeof(*address)) == 0 && listen(socket, 8) == 0);
	require(getsockname(socket, (struct sockaddr *)address, &(socklen_t){ sizeof(*address) }) == 0);
	return socket;
}

int answer(int listener)
{
	return prepare_tcp(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
}

void put_bytes(int socket, const void *bytes, size_t size)
{
	require(send(socket, bytes, size, MSG_NOSIGNAL) >= 0 || errno == EPIPE || errno == ECONNRESET);
}

void get_bytes(int socket, void *bytes, size_t size)
{
	if (size > 0)
		assert_int_equal(recv(socket, bytes, size, MSG_WAITALL), size);
}

void expect_hang_up(int socket)
{
	char discarded[4096];
	ssize_t size;

	while ((size = recv(socket, discarded, sizeof(discarded), 0)) > 0)
		continue;
	require(size == 0 || errno == ECONNRESET);
}
