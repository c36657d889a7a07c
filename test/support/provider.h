/* What each provider must have, and how it differs from the others. The tests do not take a provider's word for it. */
#pragma once

#include "test/support/clock.h"
#include "test/support/side.h"

enum feature {
	FEATURE_DATAGRAMS = 1 << 0,
	FEATURE_COMMON_SERVICE_POINTS = 1 << 1,
	FEATURE_ATOMICS = 1 << 2,
	FEATURE_SHARED_RECEIVE_QUEUES = 1 << 3,
	FEATURE_WINDOWS = 1 << 4,
	FEATURE_IMMEDIATE_DATA = 1 << 5,
	/* The longest EVD and SRQ that it advertises are short enough for a test to make. */
	FEATURE_TESTABLE_QUEUE_LIMITS = 1 << 6,
	FEATURE_GROWING_SHARED_QUEUES = 1 << 7,
	FEATURE_FOLDED_KEYS = 1 << 8,
};

struct provider {
	/* Its DAT_IB_PROVIDER_NAME. */
	const char *name;
	/* The DAT_LINK_LAYER that this row is for, or null for all that have no row of their own. */
	const char *link_layer;
	/* What it has on any device. */
	unsigned features;
	/* The limit on a request's private data, as DAPL 2.1.10 has it. */
	DAT_COUNT customary_private_data_size;
	/* Its device may be emulated, and so slow. */
	bool uses_verbs;
	/* Each opened adapter has an address of its own, which is not an IP address. */
	bool has_address_per_adapter;
	/* A request to an adapter that is closed gets no answer. */
	bool closed_adapter_is_silent;
	/* Only a probe or another request that fails tells of the peer's death. */
	bool learns_of_death_by_probe;
	/* It reports more private data than was sent. */
	bool pads_private_data;
	/* Each service point takes a descriptor. */
	bool listens_on_socket;
	/* Only root may bind the ports that it gives to the smallest qualifiers. */
	bool has_privileged_qualifiers;
	/* A message that finds no receive ends the connection. Elsewhere it waits. */
	bool needs_receive_first;
	/* A send or write succeeds once TCP has it, before the peer has checked it or placed it. */
	bool succeeds_before_delivery;
	/* The acceptor may post no request until one of the requester's has arrived. */
	bool requester_sends_first;
	/* A request that was given up can still be accepted, and then the connection ends. */
	bool cannot_withdraw_request;
	/* The acceptor is established without a word from the requester's process. */
	bool accept_needs_no_confirmation;
};

/* Where a device may differ from Soft-RoCE and Soft-iWARP in ways that no attribute tells. */
struct device_quirks {
	/* The features that it lacks, though the provider or the guest's device has them. */
	unsigned lacks;
	/* A suppressed request that has finished may come back flushed. */
	bool flushes_by_itself;
	bool sends_nothing_inline;
	/* A request queue of the advertised depth may be refused for its size. */
	bool limits_queue_size;
};

/* Those of the profile that the suite runs under, if any. */
extern struct device_quirks profile_quirks;

/* A real adapter may have any of them. */
const struct device_quirks *quirks_of(const struct side *side);

const struct provider *provider_of(const struct side *side);

/* Whether the provider must have it on this side's device. */
bool must_have(const struct side *side, enum feature feature);

/* If the feature is not offered, this fails the test where the provider must have it, and skips the test elsewhere. */
#define need_feature(side, feature, is_offered) check_feature(HERE, side, feature, #feature, is_offered)
void check_feature(struct place place, const struct side *side, enum feature feature, const char *name,
		   bool is_offered);

/* These skip the test where the table says that the provider lacks what it is about. */
void need_sends_that_wait(const struct side *side);
void need_immediate_data(const struct side *side);
void need_segments(const struct side *side, DAT_COUNT count);

/* What a default endpoint has: DEFAULT_SEGMENTS, unless the adapter has fewer. */
DAT_COUNT default_segments(const struct side *side);
/* As ep_attributes, with that many. */
DAT_EP_ATTR attributes_for(const struct side *side, DAT_COUNT depth);

/* For what a send or write of this side's has done at the peer, once it has succeeded. */
#define assert_delivered(side, condition)                                                                              \
	do {                                                                                                           \
		if (provider_of(side)->succeeds_before_delivery)                                                       \
			assert_eventually(condition);                                                                  \
		else                                                                                                   \
			require(condition);                                                                            \
	} while (0)
