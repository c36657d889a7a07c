/* What the example client and servers share: their little protocol, and the DAT objects that they need. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <dat2/udat.h>

enum {
	DEFAULT_QUALIFIER = 7471,
	MESSAGE_SIZE = 128,
	DATA_SIZE = 4096,
	TIMEOUT = 30 * 1000 * 1000, /* DAT counts in microseconds. */
};

/* The private data of the client's connection request. */
#define GREETING "Dapple example"

/* The private data of the server's accept: memory that the client may write and read. All big-endian. */
struct advertisement {
	uint64_t address;
	uint32_t length;
	uint32_t key;
};

/* A buffer that the adapter can use. */
struct region {
	char *bytes;
	DAT_LMR_HANDLE lmr;
	DAT_LMR_TRIPLET local;	/* How this process names all of it in a post. */
	DAT_RMR_TRIPLET remote; /* How a peer does. */
};

/* One end of a connection. */
struct node {
	DAT_IA_HANDLE ia;
	DAT_PZ_HANDLE pz;
	DAT_EVD_HANDLE recv_evd;
	DAT_EVD_HANDLE request_evd;
	DAT_EVD_HANDLE connect_evd;
	DAT_EP_HANDLE ep;
	struct region inbox;  /* For receives. */
	struct region outbox; /* For sends. */
	struct region data;   /* For RDMA. */
};

/* Prints a line on standard error and exits. The system frees what the process held on the adapter. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails, naming the call and its error, unless status is DAT_SUCCESS. */
void check(DAT_RETURN status, const char *call);

DAT_CONN_QUAL parse_qualifier(const char *text);

/* The address of a host, in the form that dat_ep_connect() takes on that adapter. */
struct sockaddr_storage resolve(DAT_IA_HANDLE ia, const char *host);

/* Makes a short EVD for those kinds of event. */
DAT_EVD_HANDLE evd_open(DAT_IA_HANDLE ia, DAT_EVD_FLAGS streams);

/* Allocates zeroed memory and registers it. */
struct region region_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SEG_LENGTH size, DAT_MEM_PRIV_FLAGS rights);
void region_free(struct region *region);

/* Makes an unconnected endpoint, with EVDs and buffers of its own and one receive posted. */
void node_make(struct node *node, DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz);

/* The same on an adapter of its own, which it opens by its name in dat.conf. */
void node_open(struct node *node, char *provider);
void node_close(struct node *node);

/* Tells whoever has started a server that its client may start. */
void say_listening(void);

/* Makes a service point that lasts as long as the adapter, and says so. Returns the EVD for its requests. */
DAT_EVD_HANDLE listen_on(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier);
DAT_CR_HANDLE await_request(DAT_EVD_HANDLE requests);

/* Starts to connect, with no private data. The outcome comes as an event. */
void connect_to(DAT_IA_HANDLE ia, DAT_EP_HANDLE ep, const char *host, DAT_CONN_QUAL qualifier);

/* Whether a connection request has the greeting. */
bool is_example_client(DAT_CR_HANDLE request);

/* Accepts the request, and tells the client where the region is. The outcome comes as an event. */
void accept_and_lend(DAT_CR_HANDLE request, DAT_EP_HANDLE ep, const struct region *region);

/* Takes the EVD's next event, and fails unless it is the expected one. */
DAT_EVENT await_event(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER expected, DAT_TIMEOUT timeout);

/* Waits for the oldest operation on the EVD to succeed, and returns the number of bytes that it moved. */
DAT_SEG_LENGTH await_completion(DAT_EVD_HANDLE evd, const char *operation);

/* Sends a string, and waits until the outbox is free again. */
void send_text(struct node *node, const char *text);

/* Waits for the receive that node_make() posted, and returns the string in it. */
const char *receive_text(struct node *node);
