/*
 * The socket on which the two ends agree what to do. It is silent while a loop is timed. DAT alone would not serve:
 * ucm's address is no IP address, and a program that spins on memory hears of no event.
 */
#pragma once

#include "tools/datperf/plan.h"

#include <dat2/udat.h>
#include <netinet/in.h>

/* What an end must know of the other to connect and to reach its memory. */
struct card {
	struct sockaddr_in6 address; /* Long enough for any provider's. */
	DAT_CONN_QUAL qualifier;
	DAT_VADDR inbox;
	DAT_VADDR outbox;
	DAT_RMR_CONTEXT key;
};

/* Prints where it listens, and returns the socket of the first client. */
int control_accept(const char *address, uint16_t port);
int control_connect(const char *host, uint16_t port);

/* From here until control_finish(), the process ends as soon as its peer does. */
void control_watch(int control);
void control_finish(int control);
/* Returns once both ends have called it. */
void control_meet(int control);

void control_send_settings(int control, const struct settings *settings);
struct settings control_receive_settings(int control);
struct card control_trade_cards(int control, const struct card *ours);
/* A count of 0 says that there are no more. */
void control_send_run(int control, const struct run *run);
struct run control_receive_run(int control, const struct settings *settings);
