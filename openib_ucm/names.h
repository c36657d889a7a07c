/* DAPL_UCM_NAMES: service points publish their ids, so that a program can connect to an IPv4 address. */
#pragma once

#include "dapl/name/publisher.h"
#include "openib_ucm/ucm.h"

/* Null, with a line in the log, on failure. */
struct name_publisher *ucm_publish(struct cm *cm, DAT_CONN_QUAL qualifier);
/* Does nothing to null. */
void ucm_withdraw(struct name_publisher *publisher);

/* Asks the host for a new connection's service, and then sends the request or reports the end. */
DAT_RETURN ucm_look_up(struct ucm_connection *connection, const DAT_SOCK_ADDR *host,
		       const struct conn_param *conn_param);
/* For a connection in UCM_LOOKING_UP. */
void ucm_cancel_lookup(struct ucm_connection *connection);
