/* Making a TCP connection to a listener, with a few more tries if it refuses. Under the adapter's mutex. */
#pragma once

#include "dapl/provider/cm.h"
#include "dapl/util/event_loop.h"

struct tcp_connector {
	/* Set by the manager. */
	struct event_loop *loop;
	union address source;	   /* the address to connect from; with no family, routing chooses it */
	union address service;	   /* swapped with `alternative` at each refusal, if that has a family */
	union address alternative; /* another address of the same listener */
	/*
	 * Takes over the socket and sends the request. False, with errno set, on failure. It reports nothing to the
	 * core.
	 */
	bool (*on_connected)(struct tcp_connector *connector, int fd, uint16_t own_port);
	void (*on_failure)(struct tcp_connector *connector, enum connection_end end);

	struct watch socket;
	struct timer timer;
	uint32_t refusals;
	int error; /* of the present try */
};

/* False if no socket can be had. It may call on_connected, but only the event loop calls on_failure. */
bool tcp_connector_start(struct tcp_connector *connector);
/* Does nothing to one that has finished, or is all zero. */
void tcp_connector_stop(struct tcp_connector *connector);

/* Programs tell a peer to connect just before they listen. The pause after that many refusals, or 0 to give up. */
uint64_t pause_after_refusals(uint32_t refusals);
