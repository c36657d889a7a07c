#include "dapl/name/publisher.h"

#include <errno.h>
#include <stdio.h>
#include <sys/un.h>

#include "dapl/name/socket.h"
#include "dapl/net/address.h"
#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/log.h"
#include "dapl/util/status.h"

static void answer_queries(struct watch *socket)
{
	const struct name_publisher *publisher = container_of(socket, struct name_publisher, socket);
	const struct adapter_info *info = publisher->info;

	for (int i = 0; i < NAME_DATAGRAMS_PER_TURN; i++) {
		struct name_message message;
		union address asker = { 0 };
		const enum name_arrival arrival = name_socket_receive(socket->fd, &message, &asker);

		if (arrival == NAME_ARRIVAL_NONE)
			return;
		if (arrival != NAME_ARRIVAL_MESSAGE || message.is_answer ||
		    !name_equals(&message.name, &publisher->name))
			continue;
		message.is_answer = true;
		message.target = (struct name_target){ info->kind, publisher->qualifier, info->address };
		if (publisher->answers)
			++*publisher->answers;
		name_socket_send(socket->fd, &message, &asker);
	}
}

static bool is_forbidden(int error)
{
	return error == EAFNOSUPPORT || error == EPERM || error == EACCES;
}

/* The kernel gives an abstract socket's name to one process, and takes it back at that process's end. */
static DAT_RETURN claim_name(struct name_publisher *publisher)
{
	struct sockaddr_un claim = { .sun_family = AF_UNIX };
	char host[ADDRESS_TEXT_SIZE];
	const int length = snprintf(claim.sun_path + 1, sizeof(claim.sun_path) - 1, "dapl-name/%s/%s",
				    address_text(&publisher->at, host), publisher->name.text);
	const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);

	publisher->claim_fd = close_on_fork_socket(AF_UNIX, SOCK_STREAM);
	if (publisher->claim_fd >= 0 && bind(publisher->claim_fd, (const struct sockaddr *)&claim, size) == 0)
		return DAT_SUCCESS;
	if (errno == EADDRINUSE)
		return failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);
	if (!is_forbidden(errno)) {
		explain_failure("make a socket for a name");
		return out_of(DAT_RESOURCE_MEMORY);
	}
	log_once(LOG_WARNINGS, "without Unix sockets, nothing keeps two service points from one name: %s",
		 cause_of(errno).text);
	return DAT_SUCCESS;
}

static DAT_RETURN bind_free_port(struct name_publisher *publisher, uint16_t base_port)
{
	for (uint32_t choice = 0; choice < NAME_PORT_CHOICES; choice++) {
		publisher->at = address_with_port(publisher->at, name_port(&publisher->name, base_port, choice));
		if (bind(publisher->socket.fd, &publisher->at.any, sizeof(publisher->at)) == 0)
			return DAT_SUCCESS;
		/* A link-local address with no scope, or a wrong one, gives the last two. */
		if (errno == EADDRNOTAVAIL || errno == EINVAL || errno == ENODEV)
			return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
		if (errno != EADDRINUSE && !is_forbidden(errno)) {
			explain_failure("bind a name's port");
			return out_of(DAT_RESOURCE_MEMORY);
		}
	}
	return failure(DAT_CONN_QUAL_UNAVAILABLE, DAT_NO_SUBTYPE);
}

DAT_RETURN name_publisher_start(struct name_publisher *publisher, const struct name_config *config,
				const DAT_SOCK_ADDR *at)
{
	DAT_RETURN ret = at ? name_host_from(at, &publisher->at) : name_config_own_host(config, &publisher->at);

	publisher->info = config->info;
	publisher->claim_fd = -1;
	publisher->socket = (struct watch){ .fd = -1, .ready = answer_queries };
	if (ret == DAT_SUCCESS)
		ret = claim_name(publisher);
	if (ret == DAT_SUCCESS)
		ret = name_socket_open(&publisher->at, &publisher->socket.fd);
	if (ret == DAT_SUCCESS)
		ret = bind_free_port(publisher, config->base_port);
	if (ret == DAT_SUCCESS && !event_loop_watch(publisher->loop, &publisher->socket, EPOLLIN))
		ret = out_of(DAT_RESOURCE_MEMORY);
	if (ret != DAT_SUCCESS)
		name_publisher_stop(publisher);
	return ret;
}

void name_publisher_stop(struct name_publisher *publisher)
{
	event_loop_unwatch(publisher->loop, &publisher->socket);
	/* The port goes first, so that the name's next owner finds it free. */
	close_on_fork_close(&publisher->socket.fd);
	close_on_fork_close(&publisher->claim_fd);
}
