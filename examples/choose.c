/*
 * Picks the best adapter by queries alone, which are quick and take nothing from a device. Then it connects two
 * endpoints on that adapter, and sends a message from one to the other.
 *
 *   example-choose
 */
#include "common.h"

#include <dat2/dat_ib_extensions.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_ENTRIES = 256
};

/* Each field outranks the next. */
struct merit {
	bool reaches_other_hosts;
	bool has_rdma;
	unsigned long speed;
};

static bool is_better(struct merit one, struct merit other)
{
	if (one.reaches_other_hosts != other.reaches_other_hosts)
		return one.reaches_other_hosts;
	return one.has_rdma != other.has_rdma ? one.has_rdma : one.speed > other.speed;
}

/* Another maker's provider may not have the attribute. */
static const char *attribute(const DAT_PROVIDER_ATTR *provider, const char *name)
{
	for (DAT_COUNT i = 0; i < provider->num_provider_specific_attr; i++)
		if (strcmp(provider->provider_specific_attr[i].name, name) == 0)
			return provider->provider_specific_attr[i].value;
	return "";
}

/* False if the entry has no device here, or its port is down. */
static bool query(const char *name, struct merit *merit)
{
	DAT_HANDLE handle;
	DAT_PROVIDER_ATTR provider;
	if (dat_ib_open_query(name, &handle, DAT_IA_FIELD_NONE, NULL, DAT_PROVIDER_FIELD_ALL, &provider) != DAT_SUCCESS)
		return false;

	/* The strings last until the close. */
	merit->reaches_other_hosts = strcmp(attribute(&provider, DAT_ATTR_REACHES_OTHER_HOSTS), "FALSE") != 0;
	merit->has_rdma = strcmp(attribute(&provider, DAT_ATTR_LINK_LAYER), "TCP") != 0;
	merit->speed = strtoul(attribute(&provider, DAT_ATTR_LINK_SPEED), NULL, 10);
	check(dat_ib_close_query(handle), "dat_ib_close_query");
	return true;
}

static char *best_provider(void)
{
	static DAT_PROVIDER_INFO entries[MAX_ENTRIES];
	DAT_PROVIDER_INFO *list[MAX_ENTRIES];
	DAT_COUNT count;
	for (size_t i = 0; i < MAX_ENTRIES; i++)
		list[i] = &entries[i];
	check(dat_registry_list_providers(MAX_ENTRIES, &count, list), "dat_registry_list_providers");

	/* Of equals the first wins, so that hosts with the same file choose alike. */
	char *best = NULL;
	struct merit best_merit = { 0 };
	for (DAT_COUNT i = 0; i < count; i++) {
		struct merit merit;
		if (query(entries[i].ia_name, &merit) && (!best || is_better(merit, best_merit))) {
			best = entries[i].ia_name;
			best_merit = merit;
		}
	}
	if (!best)
		fail("no adapter answers a query; datinfo says why");
	return best;
}

/* The adapter chooses the qualifier, and its address goes to the peer whole. */
static void connect_nodes(const struct node *sender, const struct node *receiver)
{
	DAT_EVD_HANDLE requests;
	DAT_PSP_HANDLE listener;
	DAT_CONN_QUAL qualifier;
	DAT_IA_ATTR adapter;
	check(dat_evd_create(receiver->ia, 1, DAT_HANDLE_NULL, DAT_EVD_CR_FLAG, &requests), "dat_evd_create");
	check(dat_psp_create_any(receiver->ia, &qualifier, requests, DAT_PSP_CONSUMER_FLAG, &listener),
	      "dat_psp_create_any");
	check(dat_ia_query(receiver->ia, NULL, DAT_IA_FIELD_IA_ADDRESS_PTR, &adapter, DAT_PROVIDER_FIELD_NONE, NULL),
	      "dat_ia_query");

	check(dat_ep_connect(sender->ep, adapter.ia_address_ptr, qualifier, TIMEOUT, 0, NULL, DAT_QOS_BEST_EFFORT,
			     DAT_CONNECT_DEFAULT_FLAG),
	      "dat_ep_connect");
	DAT_EVENT request = await_event(requests, DAT_CONNECTION_REQUEST_EVENT, TIMEOUT);
	check(dat_cr_accept(request.event_data.cr_arrival_event_data.cr_handle, receiver->ep, 0, NULL),
	      "dat_cr_accept");
	await_event(sender->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, TIMEOUT);
	await_event(receiver->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, TIMEOUT);
	check(dat_psp_free(listener), "dat_psp_free");
	check(dat_evd_free(requests), "dat_evd_free");
}

int main(void)
{
	char *provider = best_provider();
	printf("chose %s\n", provider);

	struct node sender;
	struct node receiver;
	node_open(&sender, provider);
	node_open(&receiver, provider);
	connect_nodes(&sender, &receiver);
	send_text(&sender, "hello, myself");
	printf("received \"%s\"\n", receive_text(&receiver));
	node_close(&sender);
	node_close(&receiver);
	return 0;
}
