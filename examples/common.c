#include "common.h"

#include <endian.h>
#include <err.h>
#include <netdb.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* An endpoint with default attributes has 16 slots in each queue, and an EVD needs room for all that feed it. */
enum {
	EVD_LENGTH = 16
};

void fail(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vwarnx(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void check(DAT_RETURN status, const char *call)
{
	if (status == DAT_SUCCESS)
		return;
	const char *type;
	const char *subtype;
	if (dat_strerror(status, &type, &subtype) != DAT_SUCCESS)
		fail("%s: error %#x", call, status);
	fail("%s: %s %s", call, type, subtype);
}

DAT_CONN_QUAL parse_qualifier(const char *text)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);
	/* DAT allows 64 bits, but a provider may use the qualifier as a port. */
	if (*end != '\0' || number < 1 || number > UINT16_MAX)
		fail("the qualifier must be a number from 1 to %d, not \"%s\"", UINT16_MAX, text);
	return number;
}

/* A host name may have both kinds of address. This picks the kind that our own adapter has, if it can. */
struct sockaddr_storage resolve(DAT_IA_HANDLE ia, const char *host)
{
	DAT_IA_ATTR adapter;
	check(dat_ia_query(ia, NULL, DAT_IA_FIELD_IA_ADDRESS_PTR, &adapter, DAT_PROVIDER_FIELD_NONE, NULL),
	      "dat_ia_query");

	struct addrinfo *found;
	int error = getaddrinfo(host, NULL, NULL, &found);
	if (error)
		fail("%s: %s", host, gai_strerror(error));
	const struct addrinfo *choice = found;
	while (choice->ai_family != adapter.ia_address_ptr->sa_family && choice->ai_next)
		choice = choice->ai_next;

	struct sockaddr_storage address = { 0 };
	memcpy(&address, choice->ai_addr, choice->ai_addrlen);
	freeaddrinfo(found);
	return address;
}

/* The adapter moves data without the processor, so it has to be told of every buffer beforehand. */
struct region region_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SEG_LENGTH size, DAT_MEM_PRIV_FLAGS rights)
{
	struct region region = { .bytes = calloc(1, size) };
	if (!region.bytes)
		fail("out of memory");

	DAT_REGION_DESCRIPTION start = { .for_va = region.bytes };
	DAT_LMR_CONTEXT local_key;
	DAT_RMR_CONTEXT remote_key;
	check(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, start, size, pz, rights, DAT_VA_TYPE_VA, &region.lmr, &local_key,
			     &remote_key, NULL, NULL),
	      "dat_lmr_create");
	region.local = (DAT_LMR_TRIPLET){ (uintptr_t)region.bytes, size, local_key };
	region.remote = (DAT_RMR_TRIPLET){ (uintptr_t)region.bytes, size, remote_key };
	return region;
}

void region_free(struct region *region)
{
	check(dat_lmr_free(region->lmr), "dat_lmr_free");
	free(region->bytes);
}

DAT_EVD_HANDLE evd_open(DAT_IA_HANDLE ia, DAT_EVD_FLAGS streams)
{
	DAT_EVD_HANDLE evd;
	check(dat_evd_create(ia, EVD_LENGTH, DAT_HANDLE_NULL, streams, &evd), "dat_evd_create");
	return evd;
}

void node_make(struct node *node, DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz)
{
	node->ia = ia;
	node->pz = pz;
	node->inbox = region_create(node->ia, node->pz, MESSAGE_SIZE, DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	node->outbox = region_create(node->ia, node->pz, MESSAGE_SIZE, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	node->data = region_create(node->ia, node->pz, DATA_SIZE, DAT_MEM_PRIV_ALL_FLAG);

	/* Calls only start things, and events report how they ended. With an EVD for each kind, their order is known.
	 */
	node->recv_evd = evd_open(node->ia, DAT_EVD_DTO_FLAG);
	node->request_evd = evd_open(node->ia, DAT_EVD_DTO_FLAG);
	node->connect_evd = evd_open(node->ia, DAT_EVD_CONNECTION_FLAG);
	check(dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd, node->connect_evd, NULL, &node->ep),
	      "dat_ep_create");

	/*
	 * A message needs a receive to be waiting for it, so post one before connecting. The cookie comes back in the
	 * completion: a program with many operations in flight uses it to tell them apart.
	 */
	DAT_DTO_COOKIE cookie = { 0 };
	check(dat_ep_post_recv(node->ep, 1, &node->inbox.local, cookie, DAT_COMPLETION_DEFAULT_FLAG),
	      "dat_ep_post_recv");
}

void node_open(struct node *node, char *provider)
{
	/* Null asks the adapter to make the EVD for its own errors. It frees that one itself. */
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	check(dat_ia_open(provider, EVD_LENGTH, &async_evd, &ia), "dat_ia_open");

	/* An endpoint can reach only the memory in its own protection zone. */
	DAT_PZ_HANDLE pz;
	check(dat_pz_create(ia, &pz), "dat_pz_create");
	node_make(node, ia, pz);
}

/* An object cannot be freed while another uses it, so this goes in reverse. */
void node_close(struct node *node)
{
	check(dat_ep_free(node->ep), "dat_ep_free");
	check(dat_evd_free(node->connect_evd), "dat_evd_free");
	check(dat_evd_free(node->request_evd), "dat_evd_free");
	check(dat_evd_free(node->recv_evd), "dat_evd_free");
	region_free(&node->data);
	region_free(&node->outbox);
	region_free(&node->inbox);
	check(dat_pz_free(node->pz), "dat_pz_free");
	/* A graceful close fails if anything was forgotten; an abrupt one would free it. */
	check(dat_ia_close(node->ia, DAT_CLOSE_GRACEFUL_FLAG), "dat_ia_close");
}

void say_listening(void)
{
	puts("listening");
	fflush(stdout);
}

DAT_EVD_HANDLE listen_on(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier)
{
	DAT_EVD_HANDLE requests = evd_open(ia, DAT_EVD_CR_FLAG);
	DAT_PSP_HANDLE psp;
	check(dat_psp_create(ia, qualifier, requests, DAT_PSP_CONSUMER_FLAG, &psp), "dat_psp_create");
	say_listening();
	return requests;
}

DAT_CR_HANDLE await_request(DAT_EVD_HANDLE requests)
{
	DAT_EVENT event = await_event(requests, DAT_CONNECTION_REQUEST_EVENT, DAT_TIMEOUT_INFINITE);
	return event.event_data.cr_arrival_event_data.cr_handle;
}

void connect_to(DAT_IA_HANDLE ia, DAT_EP_HANDLE ep, const char *host, DAT_CONN_QUAL qualifier)
{
	struct sockaddr_storage address = resolve(ia, host);
	check(dat_ep_connect(ep, (DAT_IA_ADDRESS_PTR)&address, qualifier, TIMEOUT, 0, NULL, DAT_QOS_BEST_EFFORT,
			     DAT_CONNECT_DEFAULT_FLAG),
	      "dat_ep_connect");
}

bool is_example_client(DAT_CR_HANDLE request)
{
	DAT_CR_PARAM param;
	check(dat_cr_query(request, DAT_CR_FIELD_ALL, &param), "dat_cr_query");
	/* Some transports pad private data, so it may be longer than what was sent. */
	return param.private_data_size >= (DAT_COUNT)sizeof(GREETING) &&
	       memcmp(param.private_data, GREETING, sizeof(GREETING)) == 0;
}

/* The client cannot reach our memory without its address and key, so they go with the accept. */
void accept_and_lend(DAT_CR_HANDLE request, DAT_EP_HANDLE ep, const struct region *region)
{
	struct advertisement advertisement = {
		.address = htobe64(region->remote.virtual_address),
		.length = htobe32(region->remote.segment_length),
		.key = htobe32(region->remote.rmr_context),
	};
	check(dat_cr_accept(request, ep, sizeof(advertisement), &advertisement), "dat_cr_accept");
}

static const char *event_meaning(DAT_EVENT_NUMBER number)
{
	switch (number) {
	case DAT_CONNECTION_EVENT_PEER_REJECTED:
		return "the peer rejected the connection";
	case DAT_CONNECTION_EVENT_NON_PEER_REJECTED:
		return "the connection was refused; is the server listening?";
	case DAT_CONNECTION_EVENT_UNREACHABLE:
		return "the host cannot be reached";
	case DAT_CONNECTION_EVENT_TIMED_OUT:
		return "the peer did not answer in time";
	case DAT_CONNECTION_EVENT_BROKEN:
		return "the connection broke";
	default:
		return "unexpected event";
	}
}

DAT_EVENT await_event(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER expected, DAT_TIMEOUT timeout)
{
	DAT_EVENT event;
	DAT_COUNT still_queued;
	check(dat_evd_wait(evd, timeout, 1, &event, &still_queued), "dat_evd_wait");
	if (event.event_number != expected)
		fail("%s (event %#x)", event_meaning(event.event_number), event.event_number);
	return event;
}

DAT_SEG_LENGTH await_completion(DAT_EVD_HANDLE evd, const char *operation)
{
	DAT_EVENT event = await_event(evd, DAT_DTO_COMPLETION_EVENT, TIMEOUT);
	const DAT_DTO_COMPLETION_EVENT_DATA *completion = &event.event_data.dto_completion_event_data;
	if (completion->status == DAT_DTO_ERR_FLUSHED)
		fail("the connection ended before the %s did", operation);
	if (completion->status != DAT_DTO_SUCCESS)
		fail("the %s failed with DAT_DTO_COMPLETION_STATUS %u", operation, completion->status);
	return completion->transfered_length;
}

void send_text(struct node *node, const char *text)
{
	snprintf(node->outbox.bytes, MESSAGE_SIZE, "%s", text);

	/* A segment may be any part of a region. */
	DAT_LMR_TRIPLET segment = node->outbox.local;
	segment.segment_length = (DAT_SEG_LENGTH)strlen(node->outbox.bytes) + 1;
	DAT_DTO_COOKIE cookie = { 0 };
	check(dat_ep_post_send(node->ep, 1, &segment, cookie, DAT_COMPLETION_DEFAULT_FLAG), "dat_ep_post_send");
	await_completion(node->request_evd, "send");
}

const char *receive_text(struct node *node)
{
	DAT_SEG_LENGTH length = await_completion(node->recv_evd, "receive");
	if (length == 0 || node->inbox.bytes[length - 1] != '\0')
		fail("the peer's message is not a string");
	return node->inbox.bytes;
}
