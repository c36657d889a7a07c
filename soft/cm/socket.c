/* The manager's sockets, and connection messages on them. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "dapl/net/address.h"
#include "dapl/util/close_on_fork.h"
#include "soft/cm/connection.h"

enum {
	FIRST_UNPRIVILEGED_PORT = 1024
};

_Static_assert((int)MAX_PASSED_FDS == MOST_FDS_IN_MESSAGE, "a request brings the most");

union address service_address(union address address, DAT_CONN_QUAL qualifier)
{
	const bool is_port = qualifier >= FIRST_UNPRIVILEGED_PORT && qualifier <= UINT16_MAX;

	return address_with_port(address, is_port ? (uint16_t)qualifier : port_for_large_qualifier(qualifier));
}

socklen_t local_service_address(struct sockaddr_un *local, const union address *service)
{
	char text[ADDRESS_TEXT_SIZE];

	*local = (struct sockaddr_un){ .sun_family = AF_UNIX };

	const int length = snprintf(local->sun_path + 1, sizeof(local->sun_path) - 1, "dapl-soft/%s/%s/%u",
				    SHARED_LAYOUT, address_text(service, text), address_port(service));

	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

int local_socket_open(void)
{
	return close_on_fork_socket(AF_UNIX, SOCK_STREAM);
}

/* The kernel's name for a socket that asks for any is five hexadecimal digits, which no other socket has. */
DAT_PORT_QUAL local_port_qualifier(const struct sockaddr_un *name)
{
	return UINT16_MAX + 1 + strtoul(name->sun_path + 1, NULL, 16);
}

void tcp_limit_silence(int fd, uint64_t time)
{
	const unsigned int timeout = (unsigned int)(time / MILLISECOND);

	setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &timeout, sizeof(timeout));
}

void tcp_prepare(const struct device *device, int fd)
{
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	tcp_limit_silence(fd, device->timeout);
}

bool cm_msg_send(const struct soft_connection *connection, enum cm_msg_type type, struct private_data data)
{
	const struct cm_msg cm_msg = connection_cm_msg(connection, type, data);
	uint8_t bytes[CM_MSG_SIZE];

	cm_msg_encode(&cm_msg, bytes);
	return fd_message_send(connection->socket.fd, bytes, CM_MSG_SIZE, NULL, 0);
}

enum cm_msg_result cm_msg_recv(struct soft_connection *connection, struct cm_msg *cm_msg)
{
	const ssize_t count = fd_message_receive(connection->socket.fd, connection->input + connection->input_size,
						 CM_MSG_SIZE - connection->input_size, connection->passed_fds,
						 &connection->has_lost_fds);

	if (count < 0 && errno == EAGAIN)
		return CM_MSG_INCOMPLETE;
	if (count <= 0)
		return connection->input_size ? CM_MSG_MALFORMED : CM_MSG_CLOSED;
	connection->input_size += (size_t)count;
	if (!cm_msg_may_begin(connection->input, connection->input_size))
		return CM_MSG_MALFORMED;
	if (connection->input_size < CM_MSG_SIZE)
		return CM_MSG_INCOMPLETE;
	connection->input_size = 0;
	return cm_msg_decode(cm_msg, connection->input) ? CM_MSG_COMPLETE : CM_MSG_MALFORMED;
}
