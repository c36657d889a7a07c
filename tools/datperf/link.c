#include "tools/datperf/link.h"

#include "tools/datperf/transfer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
	CONTROL_EVD_LENGTH = 8,
	TIMEOUT = 60 * 1000 * 1000,
	PAGE = 4096,
	MAX_SIGNAL_INTERVAL = 64,
	MAX_READS = 16,
};

_Static_assert((CHECKED_SLOTS & (CHECKED_SLOTS - 1)) == 0, "slots are chosen by a mask");

static DAT_COUNT least(DAT_COUNT a, DAT_COUNT b)
{
	return a < b ? a : b;
}

static size_t box_size(const struct link *link)
{
	return link->stride * (link->slot_mask + 1);
}

void link_open(struct link *link, char *provider)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	char what[DAT_NAME_MAX_LENGTH];

	*link = (struct link){ 0 };
	snprintf(what, sizeof(what), "cannot open \"%s\" (datinfo tells why)", provider);
	must(dat_ia_open(provider, CONTROL_EVD_LENGTH, &async_evd, &link->ia), what);
	must(dat_ia_query(link->ia, NULL, DAT_IA_FIELD_ALL, &link->adapter, 0, NULL), "dat_ia_query");
}

static DAT_EVD_HANDLE make_evd(const struct link *link, DAT_COUNT length, DAT_EVD_FLAGS streams)
{
	DAT_EVD_HANDLE evd;

	must(dat_evd_create(link->ia, length, DAT_HANDLE_NULL, streams, &evd), "dat_evd_create");
	return evd;
}

static void *allocate(const struct link *link, size_t size)
{
	void *address;

	if (link->settings.mapped) {
		must(datx_memory_alloc(link->ia, size, &address), "datx_memory_alloc");
		return address;
	}
	address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (address == MAP_FAILED)
		fail("cannot allocate %zu bytes: %s", size, strerror(errno));
	return address;
}

/* Returns the key by which the peer reaches the buffers. */
static DAT_RMR_CONTEXT make_boxes(struct link *link, DAT_PZ_HANDLE pz)
{
	link->stride = ((size_t)link->settings.largest_size + PAGE - 1) / PAGE * PAGE;
	link->slot_mask = link->settings.check ? CHECKED_SLOTS - 1 : 0;

	const size_t size = 2 * box_size(link);
	const DAT_REGION_DESCRIPTION start = { .for_va = allocate(link, size) };
	/* Asking an adapter that has no atomics for that right does no harm. */
	const DAT_MEM_PRIV_FLAGS rights = DAT_MEM_PRIV_ALL_FLAG | (DAT_MEM_PRIV_FLAGS)DAT_IB_MEM_PRIV_REMOTE_ATOMIC;
	DAT_RMR_CONTEXT remote_key;

	/* Untouched memory is all one page of zeros, which would flatter a copy. */
	memset(start.for_va, 1, size);
	link->inbox = start.for_va;
	link->outbox = link->inbox + box_size(link);
	must(dat_lmr_create(link->ia, DAT_MEM_TYPE_VIRTUAL, start, size, pz, rights, DAT_VA_TYPE_VA, &link->lmr,
			    &link->key, &remote_key, NULL, NULL),
	     "cannot register the buffers (is ulimit -l too low?)");
	return remote_key;
}

static void make_endpoint(struct link *link, DAT_PZ_HANDLE pz)
{
	const DAT_COUNT window = (DAT_COUNT)link->settings.window;
	const DAT_COUNT reads = least(link->adapter.max_rdma_read_per_ep_in, link->adapter.max_rdma_read_per_ep_out);
	DAT_EP_ATTR attr = {
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = link->settings.largest_size,
		.max_rdma_size = link->settings.largest_size,
		.max_recv_dtos = link->settings.check ? CHECKED_SLOTS : window + SPARE_RECEIVES,
		.max_request_dtos = window,
		.max_recv_iov = 1,
		.max_request_iov = 1,
		.max_rdma_read_in = least(reads, MAX_READS),
		.max_rdma_read_out = least(reads, MAX_READS),
		.max_rdma_read_iov = 1,
		.max_rdma_write_iov = 1,
	};

	if (attr.max_recv_dtos > link->adapter.max_dto_per_ep)
		fail("this adapter allows a window of at most %d", link->adapter.max_dto_per_ep - SPARE_RECEIVES);
	link->completions = make_evd(link, attr.max_recv_dtos + attr.max_request_dtos, DAT_EVD_DTO_FLAG);
	link->connection_events = make_evd(link, CONTROL_EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	must(dat_ep_create(link->ia, pz, link->completions, link->completions, link->connection_events, &attr,
			   &link->ep),
	     "dat_ep_create");
	for (DAT_COUNT i = 0; i < attr.max_recv_dtos; i++)
		post_receive(link, (uint64_t)i);

	/* Several completions to a window, so that it never runs dry. */
	DAT_COUNT interval = link->settings.signal_all ? 1 : MAX_SIGNAL_INTERVAL;

	while (interval > 1 && interval > window / 4)
		interval /= 2;
	link->signal_mask = (uint64_t)interval - 1;
}

static const char *event_meaning(DAT_EVENT_NUMBER number)
{
	switch (number) {
	case DAT_CONNECTION_EVENT_PEER_REJECTED:
	case DAT_CONNECTION_EVENT_NON_PEER_REJECTED:
		return "the connection was refused; are both ends on one kind of provider, with addresses that meet?";
	case DAT_CONNECTION_EVENT_UNREACHABLE:
		return "the server's adapter cannot be reached";
	case DAT_CONNECTION_EVENT_TIMED_OUT:
		return "the server's adapter did not answer";
	default:
		return "the connection failed";
	}
}

static DAT_EVENT expect(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number)
{
	DAT_EVENT event;
	DAT_COUNT remaining;

	must(dat_evd_wait(evd, 2 * TIMEOUT, 1, &event, &remaining), "waiting for the other end's adapter");
	if (event.event_number != number)
		fail("%s (event %#x)", event_meaning(event.event_number), event.event_number);
	return event;
}

static void make_tagged_endpoint(struct link *link, DAT_PZ_HANDLE pz)
{
	const DAT_COUNT window = (DAT_COUNT)link->settings.window;

	link->tag_events = make_evd(link, 2 * window, DAT_EVD_DTO_FLAG);
	must(datx_tagq_create(pz, link->tag_events, &(DATX_TAGQ_ATTR){ .max_receives = window }, &link->tagq),
	     "datx_tagq_create");
	must(datx_tag_ep_create(link->tagq, link->connection_events, window, &link->tag_ep), "datx_tag_ep_create");
}

static void listen_for_client(struct link *link, struct card *card)
{
	DAT_PSP_HANDLE psp;

	link->connection_requests = make_evd(link, CONTROL_EVD_LENGTH, DAT_EVD_CR_FLAG);
	must(dat_psp_create_any(link->ia, &card->qualifier, link->connection_requests, DAT_PSP_CONSUMER_FLAG, &psp),
	     "dat_psp_create_any");
}

static void connect_endpoint(struct link *link, DAT_EP_HANDLE ep)
{
	if (link->is_client) {
		must(dat_ep_connect(ep, (DAT_IA_ADDRESS_PTR)&link->peer.address, link->peer.qualifier, TIMEOUT, 0, NULL,
				    DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG),
		     "dat_ep_connect");
	} else {
		const DAT_EVENT request = expect(link->connection_requests, DAT_CONNECTION_REQUEST_EVENT);

		must(dat_cr_accept(request.event_data.cr_arrival_event_data.cr_handle, ep, 0, NULL), "dat_cr_accept");
	}
	expect(link->connection_events, DAT_CONNECTION_EVENT_ESTABLISHED);
}

void link_connect(struct link *link, int control, const struct settings *settings, bool is_client)
{
	const struct sockaddr *address = link->adapter.ia_address_ptr;
	struct card card = { 0 };
	DAT_PZ_HANDLE pz;

	link->settings = *settings;
	link->is_client = is_client;
	must(dat_pz_create(link->ia, &pz), "dat_pz_create");
	card.key = make_boxes(link, pz);
	card.inbox = (uintptr_t)link->inbox;
	card.outbox = (uintptr_t)link->outbox;
	memcpy(&card.address, address, address->sa_family == AF_INET ? sizeof(*address) : sizeof(card.address));
	make_endpoint(link, pz);

	if (!is_client)
		listen_for_client(link, &card);
	link->peer = control_trade_cards(control, &card);
	connect_endpoint(link, link->ep);
	if (settings->has_tags) {
		make_tagged_endpoint(link, pz);
		connect_endpoint(link, link->tag_ep);
	}
}

const char *link_path(const struct link *link)
{
	DAT_EP_PARAM param;

	must(dat_ep_query(link->ep, DAT_EP_FIELD_ALL, &param), "dat_ep_query");
	for (DAT_COUNT i = 0; i < param.ep_attr.ep_provider_specific_count; i++)
		if (strcmp(param.ep_attr.ep_provider_specific[i].name, "DAPL_SOFT_PATH") == 0)
			return param.ep_attr.ep_provider_specific[i].value;
	return NULL;
}

void link_close(struct link *link)
{
	if (link->is_client)
		must(dat_ep_disconnect(link->ep, DAT_CLOSE_ABRUPT_FLAG), "dat_ep_disconnect");
	expect(link->connection_events, DAT_CONNECTION_EVENT_DISCONNECTED);
	must(dat_ia_close(link->ia, DAT_CLOSE_ABRUPT_FLAG), "dat_ia_close");
	if (!link->settings.mapped)
		munmap(link->inbox, 2 * box_size(link));
}
