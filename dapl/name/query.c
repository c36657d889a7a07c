#include "dapl/name/query.h"

#include <sys/param.h>

#include "dapl/name/socket.h"
#include "dapl/net/address.h"
#include "dapl/util/clock.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/random.h"
#include "dapl/util/status.h"

#define FIRST_WAIT (20 * MILLISECOND)
#define LONGEST_WAIT SECOND

DAT_RETURN name_query_open(struct name_query *query, const struct name_config *config, const DAT_SOCK_ADDR *host,
			   const struct name *name)
{
	*query = (struct name_query){
		.fd = -1,
		.base_port = config->base_port,
		.message = { .nonce = random_number(), .name = *name, .target.kind = config->info->kind },
	};

	const DAT_RETURN ret = name_host_from(host, &query->host);

	return ret == DAT_SUCCESS ? name_socket_open(&query->host, &query->fd) : ret;
}

void name_query_close(struct name_query *query)
{
	close_on_fork_close(&query->fd);
}

uint64_t name_query_ask(struct name_query *query)
{
	/* The first port is nearly always the one. */
	const uint32_t choices = query->wait ? NAME_PORT_CHOICES : 1;

	for (uint32_t choice = 0; choice < choices; choice++) {
		const union address to =
			address_with_port(query->host, name_port(&query->message.name, query->base_port, choice));

		name_socket_send(query->fd, &query->message, &to);
	}
	query->wait = query->wait ? MIN(2 * query->wait, LONGEST_WAIT) : FIRST_WAIT;
	return query->wait;
}

static bool needs_scope(const struct name_target *target)
{
	return target->kind != KIND_UCM && target->address.any.sa_family == AF_INET6 &&
	       IN6_IS_ADDR_LINKLOCAL(&target->address.v6.sin6_addr);
}

DAT_RETURN name_query_take_answer(struct name_query *query, struct name_target *target)
{
	const struct name_message *asked = &query->message;

	for (int i = 0; i < NAME_DATAGRAMS_PER_TURN; i++) {
		struct name_message answer;
		/* It is not checked, since a publisher on the wildcard may answer from another of its addresses. */
		union address sender = { 0 };
		const enum name_arrival arrival = name_socket_receive(query->fd, &answer, &sender);

		if (arrival == NAME_ARRIVAL_NONE)
			break;
		if (arrival != NAME_ARRIVAL_MESSAGE || !answer.is_answer || answer.nonce != asked->nonce ||
		    !name_equals(&answer.name, &asked->name))
			continue;
		if (answer.target.kind != asked->target.kind)
			return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
		*target = answer.target;
		if (needs_scope(target))
			target->address.v6.sin6_scope_id = sender.v6.sin6_scope_id;
		return DAT_SUCCESS;
	}
	return DAT_QUEUE_EMPTY;
}
