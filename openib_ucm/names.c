#include "openib_ucm/names.h"

#include <stdio.h>
#include <stdlib.h>

#include "dapl/name/resolver.h"
#include "dapl/net/address.h"
#include "dapl/util/clock.h"
#include "openib_common/verbs/qp.h"

#define LOOKUP_TIME (5 * SECOND)

/* Keeps what the request needs until there is an address to send it to. */
struct lookup {
	struct name_resolver resolver;
	struct ucm_connection *connection;
	struct conn_param conn_param;
	uint8_t data[MAX_PRIVATE_DATA];
};

static struct name name_of_service(DAT_CONN_QUAL qualifier)
{
	struct name name = { 0 };

	snprintf(name.text, sizeof(name.text), "#%u", ucm_service_id(qualifier));
	return name;
}

static const char *obstacle_of(DAT_RETURN ret)
{
	switch (DAT_GET_TYPE(ret)) {
	case DAT_CONN_QUAL_IN_USE:
		return "another adapter on this host has published that qualifier";
	case DAT_CONN_QUAL_UNAVAILABLE:
		return "all its UDP ports are taken";
	case DAT_INVALID_ADDRESS:
		return "there is no IP address to answer on";
	default:
		return "memory or descriptors have run out";
	}
}

struct name_publisher *ucm_publish(struct cm *cm, DAT_CONN_QUAL qualifier)
{
	struct name_publisher *publisher = malloc(sizeof(*publisher));
	DAT_RETURN ret = out_of(DAT_RESOURCE_MEMORY);

	if (publisher) {
		*publisher = (struct name_publisher){
			.loop = cm->loop,
			.name = name_of_service(qualifier),
			.qualifier = qualifier,
		};
		ret = name_publisher_start(publisher, &cm->names, NULL);
	}
	if (ret == DAT_SUCCESS)
		return publisher;
	log_message(LOG_WARNINGS, "service %u cannot be reached by an IP address: %s", ucm_service_id(qualifier),
		    obstacle_of(ret));
	free(publisher);
	return NULL;
}

void ucm_withdraw(struct name_publisher *publisher)
{
	if (publisher)
		name_publisher_stop(publisher);
	free(publisher);
}

void ucm_cancel_lookup(struct ucm_connection *connection)
{
	name_resolver_stop(&connection->lookup->resolver);
	free(connection->lookup);
	connection->lookup = NULL;
}

static void on_lookup_end(struct name_resolver *resolver, const struct name_target *target)
{
	const struct lookup *lookup = container_of(resolver, struct lookup, resolver);
	struct ucm_connection *connection = lookup->connection;

	if (target && ucm_send_request(connection, &target->address.any, &lookup->conn_param) == DAT_SUCCESS)
		ucm_cancel_lookup(connection);
	else /* the release that follows cancels it */
		connection_report_end(&connection->core, END_UNREACHABLE, NO_PRIVATE_DATA);
}

DAT_RETURN ucm_look_up(struct ucm_connection *connection, const DAT_SOCK_ADDR *host,
		       const struct conn_param *conn_param)
{
	const struct name name = name_of_service(connection->core.ends.remote_qualifier);
	struct lookup *lookup = malloc(sizeof(*lookup));

	if (!lookup)
		return out_of(DAT_RESOURCE_MEMORY);
	*lookup = (struct lookup){
		.resolver = { .loop = connection->cm->loop, .on_end = on_lookup_end },
		.connection = connection,
		.conn_param = *conn_param,
	};
	lookup->conn_param.data =
		(struct private_data){ lookup->data, private_data_keep(lookup->data, conn_param->data) };

	const DAT_RETURN ret = name_resolver_start(&lookup->resolver, &connection->cm->names, host, &name, LOOKUP_TIME);

	if (ret != DAT_SUCCESS) {
		free(lookup);
		return ret;
	}
	connection->stage = UCM_LOOKING_UP;
	connection->lookup = lookup;
	connection->core.datagrams = conn_param->qp->verbs->qp_type == IBV_QPT_UD;
	connection->core.ends.remote_address = address_copy(host);
	return DAT_SUCCESS;
}
