/* The differences of DAT 1.2 that a program meets without a peer. */
#include "common.h"

#include <string.h>

#if DAT_VERSION_MAJOR != 1 || DAT_VERSION_MINOR != 2 || defined(DAT_EXTENSIONS) || defined(DAT_MEM_TYPE_SO_VIRTUAL)
#error These are not the headers of DAT 1.2 for Linux
#endif

#define MOST_ENTRIES 8
#define MANY_SEGMENTS 100

static void check_layouts_and_numbers(void)
{
	const struct dat_lmr_triplet local = { 1, 2, 3, 4 };
	const struct dat_rmr_triplet remote = { 1, 2, 3, 4 };
	const char *type, *subtype;

	REQUIRE(sizeof(local) == 24 && local.lmr_context == 1 && local.virtual_address == 3 &&
		local.segment_length == 4);
	REQUIRE(sizeof(remote) == 24 && remote.rmr_context == 1 && remote.target_address == 3 &&
		remote.segment_length == 4);
	REQUIRE(DAT_EP_FIELD_ALL == 0x7ffff7ff && DAT_LMR_FIELD_ALL == 0x3ff && DAT_RMR_FIELD_ALL == 0x1f);
	REQUIRE(DAT_IA_FIELD_ALL == UINT64_C(0x7ffffffff) && DAT_PROVIDER_FIELD_ALL == 0x3ffffff);
	REQUIRE(DAT_CNO_FIELD_AGENT == 2 && DAT_CNO_FIELD_ALL == 3);
	REQUIRE(DAT_SRQ_STATE_OPERATIONAL == 0 && DAT_SRQ_STATE_ERROR == 1);

	REQUIRE(DAT_GET_TYPE(DAT_NOT_IMPLEMENTED) != DAT_NOT_IMPLEMENTED);
	OK(dat_strerror(DAT_NOT_IMPLEMENTED, &type, &subtype));
	REQUIRE(strcmp(type, "DAT_NOT_IMPLEMENTED") == 0);
	OK(dat_strerror(dat_set_consumer_context(DAT_HANDLE_NULL, cookie(0)), &type, &subtype));
	REQUIRE(strcmp(subtype, "DAT_INVALID_HANDLE1") == 0);
	EXPECT(DAT_GET_SUBTYPE(dat_set_consumer_context(DAT_HANDLE_NULL, cookie(0))), DAT_INVALID_HANDLE1);
}

static void check_listing(const char *name)
{
	DAT_PROVIDER_INFO entries[MOST_ENTRIES], *list[MOST_ENTRIES];
	DAT_COUNT count, i;

	for (i = 0; i < MOST_ENTRIES; i++)
		list[i] = &entries[i];
	OK(dat_registry_list_providers(MOST_ENTRIES, &count, list));
	for (i = 0; i < count && strcmp(entries[i].ia_name, name) != 0; i++)
		continue;
	REQUIRE(i < count && entries[i].dapl_version_major == 1 && entries[i].dapl_version_minor == 2);
}

static void check_attributes(const struct side *side)
{
	DAT_IA_ATTR ia;
	DAT_PROVIDER_ATTR provider;
	const DAT_VLEN *lengths[3];
	DAT_COUNT i;

	lengths[0] = &ia.max_mtu_size;
	lengths[1] = &ia.max_rdma_size;
	lengths[2] = &ia.max_lmr_block_size;
	memset(&ia, 0xff, sizeof(ia));
	OK(dat_ia_query(side->ia, NULL, DAT_IA_ALL, &ia, DAT_PROVIDER_FIELD_ALL, &provider));
	for (i = 0; i < 3; i++)
		REQUIRE(*lengths[i] >= 4096 && *lengths[i] < FOUR_GIB);
	REQUIRE(ia.ia_address_ptr->sa_family == AF_INET && ia.num_vendor_attr >= 0);
	REQUIRE(provider.dapl_version_major == 1 && provider.dapl_version_minor == 2 && provider.srq_supported);
	REQUIRE(provider.num_provider_specific_attr > 0 && provider.provider_specific_attr[0].value != NULL);
}

static void check_region(struct side *side)
{
	DAT_LMR_TRIPLET many[MANY_SEGMENTS];
	DAT_LMR_PARAM param;
	int i;

	OK(dat_lmr_query(side->lmr, DAT_LMR_FIELD_ALL, &param));
	REQUIRE(param.ia_handle == side->ia && param.pz_handle == side->pz && param.lmr_context == side->key);
	REQUIRE(param.length == sizeof(side->memory) && param.registered_address <= (uintptr_t)&side->memory);

	for (i = 0; i < MANY_SEGMENTS; i++)
		many[i] = segment(side, (char *)&side->memory + i, 1);
	OK(dat_lmr_sync_rdma_read(side->ia, many, MANY_SEGMENTS));
	OK(dat_lmr_sync_rdma_write(side->ia, many, 2));
	many[MANY_SEGMENTS - 1].segment_length += FOUR_GIB;
	EXPECT(dat_lmr_sync_rdma_write(side->ia, many, MANY_SEGMENTS), BAD_ARGUMENT(2));
}

static void check_endpoint(const struct side *side)
{
	DAT_EP_ATTR attr = endpoint_attributes();
	DAT_EP_PARAM change, param;
	DAT_EP_HANDLE ep;

	attr.max_rdma_size += FOUR_GIB;
	EXPECT(dat_ep_create(side->ia, side->pz, side->receives, side->requests, side->connections, &attr, &ep),
	       BAD_ARGUMENT(6));
	attr.max_rdma_size -= FOUR_GIB;
	OK(dat_ep_create(side->ia, side->pz, side->receives, side->requests, NULL, &attr, &ep));

	/* The other members are unset on purpose. */
	change.connect_evd_handle = side->connections;
	change.ep_attr.max_message_size = FOUR_GIB + 512;
	EXPECT(dat_ep_modify(ep, DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE, &change), BAD_ARGUMENT(3));
	OK(dat_ep_modify(ep, DAT_EP_FIELD_CONNECT_EVD_HANDLE, &change));
	change.ep_attr.max_message_size = 512;
	OK(dat_ep_modify(ep, DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE, &change));

	OK(dat_ep_query(ep, DAT_EP_FIELD_ALL, &param));
	REQUIRE(offsetof(DAT_EP_PARAM, local_ia_address_ptr) == 2 * sizeof(void *));
	REQUIRE(param.ia_handle == side->ia && param.connect_evd_handle == side->connections);
	REQUIRE(param.ep_attr.max_message_size == 512 && param.ep_attr.max_rdma_size == 8192);
	OK(dat_ep_free(ep));
}

static void ignore_trigger(DAT_PVOID unused, DAT_EVD_HANDLE evd)
{
	(void)unused;
	(void)evd;
}

static void check_notification(struct side *side)
{
	DAT_OS_WAIT_PROXY_AGENT agent = { NULL, ignore_trigger };
	DAT_CNO_HANDLE cno;
	DAT_CNO_PARAM param;

	agent.instance_data = side;
	OK(dat_cno_create(side->ia, agent, &cno));
	OK(dat_cno_query(cno, DAT_CNO_FIELD_AGENT, &param));
	REQUIRE(param.agent.instance_data == side && param.agent.proxy_agent_func == ignore_trigger);
	OK(dat_cno_modify_agent(cno, DAT_OS_WAIT_PROXY_AGENT_NULL));
	OK(dat_cno_query(cno, DAT_CNO_FIELD_ALL, &param));
	REQUIRE(param.ia_handle == side->ia && !param.agent.proxy_agent_func);
	OK(dat_cno_free(cno));
}

/* An event of 2.0's is longer, and would overwrite the second. */
static void check_event_size(struct side *side)
{
	DAT_EVENT events[2];
	DAT_EVD_HANDLE evd;

	OK(dat_evd_create(side->ia, 2, NULL, DAT_EVD_SOFTWARE_FLAG, &evd));
	events[1].event_number = DAT_SOFTWARE_EVENT;
	events[1].event_data.software_event_data.pointer = side;
	OK(dat_evd_post_se(evd, &events[1]));
	OK(dat_evd_dequeue(evd, &events[0]));
	REQUIRE(events[0].evd_handle == evd && events[0].event_data.software_event_data.pointer == side);
	REQUIRE(events[1].event_number == DAT_SOFTWARE_EVENT);
	EXPECT(DAT_GET_TYPE(dat_evd_dequeue(evd, &events[0])), DAT_QUEUE_EMPTY);
	OK(dat_evd_free(evd));
}

void check_locally(struct side *side, const char *name)
{
	check_layouts_and_numbers();
	check_listing(name);
	check_attributes(side);
	check_region(side);
	check_endpoint(side);
	check_notification(side);
	check_event_size(side);
}
