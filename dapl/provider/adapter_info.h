/* What a provider tells the core about an adapter, and how the core presents it. */
#pragma once

#include <dat2/udat.h>
#include <netinet/in.h>
#include <stdbool.h>

struct cm;

/* Programs read 28 bytes of any address, so each one is kept in this and padded with zeros. */
union address {
	struct sockaddr_in6 v6;
	struct sockaddr_in v4;
	struct sockaddr any;
};

/* In the order of a query's answer. */
enum named_attribute {
	NAMED_PROVIDER_NAME,
	NAMED_DEVICE_NAME,
	NAMED_CONNECTIVITY_MODE,
	NAMED_RDMA_READ,
	NAMED_NODE_GUID,
	NAMED_GID,
	NAMED_MTU,
	NAMED_PORT_STATUS,
	NAMED_PORT_NUMBER,
	NAMED_EXTENSIONS,
	NAMED_FETCH_AND_ADD,
	NAMED_COMPARE_AND_SWAP,
	NAMED_IMMEDIATE_DATA,
	NAMED_DATAGRAMS,
	NAMED_COUNTERS,
	NAMED_LINK_LAYER,
	NAMED_LINK_SPEED,
	NAMED_REACHES_OTHER_HOSTS,
	NAMED_MEMORY,
	NAMED_TAGS,
	NAMED_NAMES,
	NAMED_LAYOUTS,
	NAMED_FOLDED_KEYS,
	NAMED_SCALABLE,
	NAMED_STX,
	NAMED_COUNT
};

enum {
	MAX_NAMED_VALUE = 64
};

enum provider_kind {
	KIND_CMA,
	KIND_SCM,
	KIND_UCM,
	KIND_SOFT,
	KIND_COUNT
};

/* Programs look for a verbs port's attributes on any adapter. */
struct port_info {
	uint8_t node_guid[8];
	uint8_t gid[16];
	uint32_t mtu;
	uint32_t speed; /* in Mb/s, or 0 */
	const char *link_layer;
	bool reaches_other_hosts;
};

struct adapter_info {
	/* The transport's part. The core sets the address pointer and the extension fields of `limits`. */
	DAT_IA_ATTR limits;
	bool has_immediate_data; /* without it the adapter has no extensions at all */
	bool has_atomics;
	bool pins_memory;
	bool folds_keys;
	bool has_zone_windows;
	bool has_connection_windows; /* and sends that invalidate them */
	bool rebinds_in_two_steps;   /* a rebind of such a window takes two places in the device's queue */
	bool loses_shared_receives;  /* the shared receive that a QP is filling when it stops never completes */
	bool skips_unfinished_reads; /* a later request may fail before they are flushed */
	bool requester_sends_first;  /* as on iWARP */
	bool misses_first_bytes;     /* bytes that come while it finishes an accept are not read until more come */
	DAT_COUNT max_srq_segments;
	uint32_t max_device_depth; /* of a request queue, hidden requests included; needed only if reads are split */
	uint8_t port;
	struct port_info port_info;
	bool reads_land_as_writes; /* so a read's local buffer needs the right to remote write */

	/* The connection manager's part. No size is above MAX_PRIVATE_DATA. */
	enum provider_kind kind;
	union address address;
	bool address_has_no_port; /* so there are no common service points */
	struct in_addr gid_ipv4;  /* ucm's, if the GID behind its address holds one; else 0 */
	/* Writes a peer's address for a message. Null if addresses are IP addresses. */
	void (*describe_address)(const union address *address, char *text, size_t size);
	/* Whether a message to a peer has yet to leave. Null if the kernel sends them even after the process's end. */
	bool (*is_sending)(struct cm *cm);
	bool needs_keepalive; /* nothing else would show that an idle peer is gone */
	DAT_COUNT max_connect_data;
	DAT_COUNT max_accept_data;
	DAT_COUNT max_reject_data;
	DAT_SEG_LENGTH max_datagram; /* 0 if there are no datagram endpoints */

	char named_values[NAMED_COUNT][MAX_NAMED_VALUE]; /* empty if the adapter has no such attribute */
	DAT_NAMED_ATTR named[NAMED_COUNT];
	DAT_COUNT named_count;
};

/* How many requests beyond one the device needs for a read into that many segments. */
static inline uint32_t extra_read_wrs(const struct adapter_info *info, uint32_t segments)
{
	return segments ? (segments - 1) / (uint32_t)info->limits.max_iov_segments_per_rdma_read : 0;
}

/* A tagged message is sent as a header and a payload, or is read. */
static inline bool adapter_has_tags(const struct adapter_info *info)
{
	return info->limits.max_iov_segments_per_dto >= 2 && info->limits.max_rdma_read_per_ep_out > 0 &&
	       info->limits.max_rdma_read_per_ep_in > 0;
}

/* Derives the named attributes from the fields. Nothing is set after this. */
void adapter_info_finish(struct adapter_info *info);

/* The last four arguments of dat_ia_query and of dat_ib_open_query. */
struct attribute_query {
	DAT_IA_ATTR_MASK ia_mask;
	DAT_IA_ATTR *ia;
	DAT_PROVIDER_ATTR_MASK provider_mask;
	DAT_PROVIDER_ATTR *provider;
};

DAT_RETURN attribute_query_check(const struct attribute_query *query);
/* The answer points into `info`. */
void attribute_query_answer(const struct attribute_query *query, const DAT_PROVIDER_INFO *key,
			    struct adapter_info *info);
