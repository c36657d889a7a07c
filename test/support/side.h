/* One end of a connection: an adapter and the objects that most tests need on it. */
#pragma once

#include "test/support/check.h"

enum {
	EVD_LENGTH = 64,
	/* What an endpoint made with null attributes has. */
	DEFAULT_DEPTH = 16,
	DEFAULT_SEGMENTS = 4,
	DEFAULT_READS = 4,
	/* A side's buffer is divided into slots, each for one message. */
	SLOT_SIZE = 256,
	SLOT_COUNT = 64,
};

#define ALL_RIGHTS ((DAT_MEM_PRIV_FLAGS)(DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC))

struct buffer {
	uint8_t *bytes;
	DAT_LMR_HANDLE lmr;
	DAT_LMR_CONTEXT lmr_context;
	DAT_RMR_CONTEXT rmr_context;
};

struct attributes {
	DAT_IA_ATTR ia;
	DAT_PROVIDER_ATTR provider;
};

struct side {
	DAT_IA_HANDLE ia;
	const struct attributes *attributes;
	DAT_PZ_HANDLE pz;
	DAT_EVD_HANDLE async_evd, cr_evd, connect_evd, recv_evd, request_evd;
	DAT_EP_HANDLE ep;
	struct buffer buffer;
	/* Of a tagged side, whose events all come on the receive EVD. */
	DATX_TAGQ_HANDLE tagq;
	/* Set once the side listens. */
	DAT_PSP_HANDLE psp;
	DAT_CONN_QUAL qualifier;
};

/* The provider under test. */
extern char *provider_name;

/* Opens an adapter that is closed when the test ends, unless close_adapter or forget_adapter came first. */
DAT_IA_HANDLE open_adapter(char *name, DAT_EVD_HANDLE *async_evd);
DAT_RETURN close_adapter(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags);
void forget_adapter(DAT_IA_HANDLE ia);
/* Queries into prefilled memory. */
const struct attributes *query_attributes(DAT_IA_HANDLE ia);
/* The value of a provider-specific attribute, or null. */
const char *named_attribute(const struct attributes *attributes, const char *name);
bool has_feature(const struct side *side, const char *attribute_name);
bool is_soft_roce(const struct side *side);
bool is_soft_iwarp(const struct side *side);

struct side *open_side(void);
struct side *open_side_on(char *name, DAT_EVD_HANDLE async_evd);
/* A side with an endpoint of its own and everything else shared. */
struct side *sibling_of(const struct side *side);
/* Frees the objects of a listening side whose endpoints are gone, and closes with the flag that finds any other. */
void close_side_gracefully(const struct side *side);

DAT_EVD_HANDLE create_evd(const struct side *side, DAT_COUNT length, DAT_EVD_FLAGS flags);
DAT_EVD_PARAM query_evd(DAT_EVD_HANDLE evd);
DAT_CNO_HANDLE create_cno(const struct side *side);
DAT_PZ_HANDLE create_pz(const struct side *side);

DAT_EP_ATTR ep_attributes(DAT_COUNT depth);
/* Makes an endpoint on the side's zone and EVDs. */
DAT_RETURN try_create_ep(const struct side *side, const DAT_EP_ATTR *attributes, DAT_EP_HANDLE *ep);
/* Replaces the side's endpoint, after a test has changed its zone or EVDs, or to give it other attributes. */
void renew_ep(struct side *side, const DAT_EP_ATTR *attributes);
DAT_EP_PARAM query_ep(const struct side *side);
DAT_EP_STATE ep_state(const struct side *side);

/* Registers with only the handle asked for. */
DAT_RETURN try_register(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, void *bytes, DAT_VLEN size, DAT_LMR_HANDLE *lmr);
struct buffer register_memory(const struct side *side, void *bytes, size_t size, DAT_MEM_PRIV_FLAGS rights);
struct buffer create_buffer(const struct side *side, size_t size, DAT_MEM_PRIV_FLAGS rights);
/* Memory that peers may map. It goes with the adapter. */
uint8_t *allocate_memory(const struct side *side, size_t size);
