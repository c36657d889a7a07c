/*
 * An address handle for each peer port that messages go to. On RoCE making one asks the network for a MAC address,
 * which can take a second, so a thread does it while the messages wait.
 */
#pragma once

#include "dapl/util/tree.h"
#include "openib_common/fabric.h"
#include "openib_ucm/service.h"

struct routes {
	const struct fabric *fabric;
	struct service *service;
	struct tree by_peer;
	struct list all;
};

void routes_init(struct routes *routes, const struct fabric *fabric, struct service *service);
/* To the LID and GID of `peer`, and the service QP that the message names. It may be lost. */
void routes_send(struct routes *routes, const struct fabric_address *peer, const struct message *message);
/* Waits for the threads, and sends the messages that waited. */
void routes_settle(struct routes *routes);
/* They must have settled. */
void routes_destroy(struct routes *routes);
