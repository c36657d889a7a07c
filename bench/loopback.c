#include "bench/loopback.h"

#include <stddef.h>

enum {
	QUALIFIER = 7500,
	CONTROL_EVD_LENGTH = 64,
	TIMEOUT = 30 * 1000 * 1000
};

void open_adapter(struct loopback *loopback, char *provider)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

	MUST(dat_ia_open(provider, CONTROL_EVD_LENGTH, &async_evd, &loopback->ia));
	MUST(dat_ia_query(loopback->ia, NULL, DAT_IA_FIELD_ALL, &loopback->attr, 0, NULL));
	MUST(dat_pz_create(loopback->ia, &loopback->pz));
	MUST(dat_evd_create(loopback->ia, CONTROL_EVD_LENGTH, DAT_HANDLE_NULL, DAT_EVD_CR_FLAG, &loopback->requests));
}

void open_loopback(struct loopback *loopback, char *provider)
{
	DAT_PSP_HANDLE psp;

	open_adapter(loopback, provider);
	MUST(dat_psp_create(loopback->ia, QUALIFIER, loopback->requests, DAT_PSP_CONSUMER_FLAG, &psp));
}

void make_evds(const struct loopback *loopback, struct end *end, DAT_COUNT length)
{
	MUST(dat_evd_create(loopback->ia, length, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &end->completions));
	MUST(dat_evd_create(loopback->ia, length, DAT_HANDLE_NULL, DAT_EVD_CONNECTION_FLAG, &end->connections));
}

void make_endpoint(const struct loopback *loopback, struct end *end, DAT_EP_ATTR *attr)
{
	MUST(dat_ep_create(loopback->ia, loopback->pz, end->completions, end->completions, end->connections, attr,
			   &end->ep));
}

void connect_ends(const struct loopback *loopback, const struct end *requester, const struct end *acceptor)
{
	MUST(dat_ep_connect(requester->ep, loopback->attr.ia_address_ptr, QUALIFIER, TIMEOUT, 0, NULL,
			    DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));

	const DAT_EVENT request = expect(loopback->requests, DAT_CONNECTION_REQUEST_EVENT);

	MUST(dat_cr_accept(request.event_data.cr_arrival_event_data.cr_handle, acceptor->ep, 0, NULL));
	expect(requester->connections, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect(acceptor->connections, DAT_CONNECTION_EVENT_ESTABLISHED);
}

DAT_EVENT expect(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number)
{
	DAT_EVENT event;
	DAT_COUNT remaining;

	MUST(dat_evd_wait(evd, TIMEOUT, 1, &event, &remaining));
	require(event.event_number == number, "waiting for an event");
	require(number != DAT_DTO_COMPLETION_EVENT ||
			event.event_data.dto_completion_event_data.status == DAT_DTO_SUCCESS,
		"a transfer");
	return event;
}

DAT_EP_HANDLE poll_completion(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	while (dat_evd_dequeue(evd, &event) != DAT_SUCCESS)
		;
	require(event.event_data.dto_completion_event_data.status == DAT_DTO_SUCCESS, "a transfer");
	return event.event_data.dto_completion_event_data.ep_handle;
}
