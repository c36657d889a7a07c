#include "test/support/side.h"

#include "test/support/cleanup.h"

#include <stdio.h>

char *provider_name;

static bool close_leftover(void *ia)
{
	const DAT_RETURN status = dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);

	if (status != DAT_SUCCESS)
		fprintf(stderr, "an abrupt dat_ia_close returned %#x\n", status);
	return status == DAT_SUCCESS;
}

DAT_IA_HANDLE open_adapter(char *name, DAT_EVD_HANDLE *async_evd)
{
	DAT_IA_HANDLE ia;

	assert_ok(dat_ia_open(name, EVD_LENGTH, async_evd, &ia));
	defer(CLOSE_ADAPTERS, close_leftover, ia);
	return ia;
}

void forget_adapter(DAT_IA_HANDLE ia)
{
	cancel_deferred(close_leftover, ia);
}

DAT_RETURN close_adapter(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
{
	const DAT_RETURN status = dat_ia_close(ia, flags);

	if (status == DAT_SUCCESS)
		forget_adapter(ia);
	return status;
}

const struct attributes *query_attributes(DAT_IA_HANDLE ia)
{
	struct attributes *attributes = scratch(sizeof(*attributes));

	prefill(*attributes);
	assert_ok(dat_ia_query(ia, NULL, DAT_IA_FIELD_ALL, &attributes->ia, DAT_PROVIDER_FIELD_ALL,
			       &attributes->provider));
	return attributes;
}

const char *named_attribute(const struct attributes *attributes, const char *name)
{
	const DAT_NAMED_ATTR *list = attributes->provider.provider_specific_attr;

	for (DAT_COUNT i = 0; i < attributes->provider.num_provider_specific_attr; i++)
		if (strcmp(list[i].name, name) == 0)
			return list[i].value;
	return NULL;
}

static bool attribute_is(const struct side *side, const char *name, const char *expected)
{
	const char *value = named_attribute(side->attributes, name);

	return value && strcmp(value, expected) == 0;
}

bool has_feature(const struct side *side, const char *attribute_name)
{
	return attribute_is(side, attribute_name, "TRUE");
}

bool is_soft_roce(const struct side *side)
{
	return strncmp(side->attributes->ia.adapter_name, "rxe", 3) == 0;
}

bool is_soft_iwarp(const struct side *side)
{
	return strncmp(side->attributes->ia.adapter_name, "siw", 3) == 0;
}

struct side *open_side_on(char *name, DAT_EVD_HANDLE async_evd)
{
	struct side *side = scratch(sizeof(*side));

	side->async_evd = async_evd;
	side->ia = open_adapter(name, &side->async_evd);
	side->attributes = query_attributes(side->ia);
	side->pz = create_pz(side);
	side->cr_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CR_FLAG);
	side->connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	side->recv_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG);
	side->request_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG);
	side->buffer = create_buffer(side, (size_t)SLOT_COUNT * SLOT_SIZE, ALL_RIGHTS);
	assert_ok(try_create_ep(side, NULL, &side->ep));
	return side;
}

struct side *open_side(void)
{
	return open_side_on(provider_name, DAT_HANDLE_NULL);
}

struct side *sibling_of(const struct side *side)
{
	struct side *sibling = scratch(sizeof(*sibling));

	*sibling = *side;
	assert_ok(try_create_ep(side, NULL, &sibling->ep));
	return sibling;
}

void close_side_gracefully(const struct side *side)
{
	const DAT_EVD_HANDLE evds[] = { side->cr_evd, side->connect_evd, side->recv_evd, side->request_evd };

	assert_ok(dat_psp_free(side->psp));
	assert_ok(dat_lmr_free(side->buffer.lmr));
	assert_ok(dat_pz_free(side->pz));
	for (size_t i = 0; i < COUNT_OF(evds); i++)
		assert_ok(dat_evd_free(evds[i]));
	assert_ok(close_adapter(side->ia, DAT_CLOSE_GRACEFUL_FLAG));
}

DAT_EVD_HANDLE create_evd(const struct side *side, DAT_COUNT length, DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE evd;

	assert_ok(dat_evd_create(side->ia, length, DAT_HANDLE_NULL, flags, &evd));
	return evd;
}

DAT_EVD_PARAM query_evd(DAT_EVD_HANDLE evd)
{
	DAT_EVD_PARAM param;

	prefill(param);
	assert_ok(dat_evd_query(evd, DAT_EVD_FIELD_ALL, &param));
	return param;
}

DAT_CNO_HANDLE create_cno(const struct side *side)
{
	DAT_CNO_HANDLE cno;

	assert_ok(dat_cno_create(side->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	return cno;
}

DAT_PZ_HANDLE create_pz(const struct side *side)
{
	DAT_PZ_HANDLE pz;

	assert_ok(dat_pz_create(side->ia, &pz));
	return pz;
}

DAT_EP_ATTR ep_attributes(DAT_COUNT depth)
{
	return (DAT_EP_ATTR){
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = 1 << 20,
		.max_rdma_size = 1 << 20,
		.qos = DAT_QOS_BEST_EFFORT,
		.max_recv_dtos = depth,
		.max_request_dtos = depth,
		.max_recv_iov = DEFAULT_SEGMENTS,
		.max_request_iov = DEFAULT_SEGMENTS,
		.max_rdma_read_in = DEFAULT_READS,
		.max_rdma_read_out = DEFAULT_READS,
	};
}

DAT_RETURN try_create_ep(const struct side *side, const DAT_EP_ATTR *attributes, DAT_EP_HANDLE *ep)
{
	return dat_ep_create(side->ia, side->pz, side->recv_evd, side->request_evd, side->connect_evd, attributes, ep);
}

void renew_ep(struct side *side, const DAT_EP_ATTR *attributes)
{
	assert_ok(dat_ep_free(side->ep));
	assert_ok(try_create_ep(side, attributes, &side->ep));
}

DAT_EP_PARAM query_ep(const struct side *side)
{
	DAT_EP_PARAM param;

	prefill(param);
	assert_ok(dat_ep_query(side->ep, DAT_EP_FIELD_ALL, &param));
	return param;
}

DAT_EP_STATE ep_state(const struct side *side)
{
	DAT_EP_STATE state;
	DAT_BOOLEAN recv_idle, request_idle;

	assert_ok(dat_ep_get_status(side->ep, &state, &recv_idle, &request_idle));
	return state;
}

DAT_RETURN try_register(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, void *bytes, DAT_VLEN size, DAT_LMR_HANDLE *lmr)
{
	return dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = bytes }, size, pz,
			      DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, lmr, NULL, NULL, NULL, NULL);
}

/* Only ThreadSanitizer has it. */
__attribute__((weak)) void AnnotateBenignRaceSized(const char *file, int line, void *bytes, size_t size,
						   const char *why);

struct buffer register_memory(const struct side *side, void *bytes, size_t size, DAT_MEM_PRIV_FLAGS rights)
{
	struct buffer buffer = { .bytes = bytes };

	if (AnnotateBenignRaceSized)
		AnnotateBenignRaceSized(__FILE__, __LINE__, bytes, size, "the peer orders accesses, out of its sight");
	assert_ok(dat_lmr_create(side->ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = bytes }, size,
				 side->pz, rights, DAT_VA_TYPE_VA, &buffer.lmr, &buffer.lmr_context,
				 &buffer.rmr_context, NULL, NULL));
	return buffer;
}

struct buffer create_buffer(const struct side *side, size_t size, DAT_MEM_PRIV_FLAGS rights)
{
	return register_memory(side, scratch_pages(size), size, rights);
}

uint8_t *allocate_memory(const struct side *side, size_t size)
{
	void *bytes = NULL;

	assert_ok(datx_memory_alloc(side->ia, size, &bytes));
	return bytes;
}
