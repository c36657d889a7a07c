/* Listening, connecting and disconnecting sides. */
#pragma once

#include "test/support/side.h"

DAT_IA_ADDRESS_PTR address_of(const struct side *side);
/* Whether two addresses have one family and one host, whatever their ports. */
bool same_host(const DAT_SOCK_ADDR *left, const DAT_SOCK_ADDR *right);

/* Whether a listener at that address keeps this side from listening on its qualifier. */
bool shares_qualifiers(const struct side *side, const DAT_SOCK_ADDR *address);

/* Listens on a qualifier of the provider's choice. */
void start_listening(struct side *side);
struct side *open_listening_side(void);
DAT_RETURN try_listen(struct side *side, DAT_CONN_QUAL qualifier);

DAT_RETURN try_connect_to(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout);
/* These two set no time-out. */
DAT_RETURN try_connect(const struct side *client, const struct side *server);
DAT_RETURN try_connect_with(const struct side *client, const struct side *server, DAT_COUNT size, void *data);
/* Connects to where an adapter listened until it was closed. */
void connect_to_closed_adapter(const struct side *client);
/* Adapters opened after this give up on a peer that says nothing within seconds, not minutes. */
void give_up_on_silence_soon(void);
/* The same, and they probe often if nothing else would tell them of a peer's death. */
void notice_deaths_soon(void);

DAT_CR_HANDLE expect_request(const struct side *server);
DAT_CR_PARAM query_request(DAT_CR_HANDLE cr);
/* Connects, and returns the request unanswered. */
DAT_CR_HANDLE request_connection(const struct side *client, const struct side *server);
/* Accepts on the server's endpoint, and takes both ESTABLISHED events. */
void establish(const struct side *client, const struct side *server, DAT_CR_HANDLE cr);
void connect_pair(const struct side *client, const struct side *server);
/* Takes the events of an acceptor whose requester had given up before the accept. */
void expect_late_accept_to_end(const struct side *server);
/* Disconnects, and takes both DISCONNECTED events. */
void disconnect_pair(const struct side *caller, const struct side *peer, DAT_CLOSE_FLAGS flags);
