#include "test/support/provider.h"

#include "test/support/skip.h"

enum {
	/* On verbs these depend on the device. Soft-RoCE has them all, and another device may lack any. */
	DEVICE_FEATURES = FEATURE_ATOMICS | FEATURE_SHARED_RECEIVE_QUEUES | FEATURE_WINDOWS |
			  FEATURE_TESTABLE_QUEUE_LIMITS | FEATURE_GROWING_SHARED_QUEUES,
};

static const struct provider providers[] = {
	{
		.name = "SOFT",
		.features = FEATURE_DATAGRAMS | FEATURE_COMMON_SERVICE_POINTS | FEATURE_IMMEDIATE_DATA |
			    FEATURE_FOLDED_KEYS | DEVICE_FEATURES,
		.listens_on_socket = true,
	},
	{
		.name = "CMA",
		.link_layer = "iWARP",
		.features = FEATURE_COMMON_SERVICE_POINTS,
		.customary_private_data_size = 56,
		.uses_verbs = true,
		.has_privileged_qualifiers = true,
		.needs_receive_first = true,
		.succeeds_before_delivery = true,
		.requester_sends_first = true,
		.cannot_withdraw_request = true,
		.accept_needs_no_confirmation = true,
	},
	{
		.name = "CMA",
		.features = FEATURE_COMMON_SERVICE_POINTS | FEATURE_IMMEDIATE_DATA,
		.customary_private_data_size = 56,
		.uses_verbs = true,
		.pads_private_data = true,
		.has_privileged_qualifiers = true,
	},
	{
		.name = "SCM",
		.features = FEATURE_DATAGRAMS | FEATURE_COMMON_SERVICE_POINTS | FEATURE_IMMEDIATE_DATA,
		.customary_private_data_size = 68,
		.uses_verbs = true,
		.listens_on_socket = true,
		.has_privileged_qualifiers = true,
	},
	{
		.name = "UCM",
		.features = FEATURE_DATAGRAMS | FEATURE_IMMEDIATE_DATA,
		.customary_private_data_size = 68,
		.uses_verbs = true,
		.has_address_per_adapter = true,
		.closed_adapter_is_silent = true,
		.learns_of_death_by_probe = true,
	},
};

struct device_quirks profile_quirks;

const struct provider *provider_of(const struct side *side)
{
	const char *name = named_attribute(side->attributes, "DAT_IB_PROVIDER_NAME");
	const char *link_layer = named_attribute(side->attributes, DAT_ATTR_LINK_LAYER);

	require(name != NULL);
	if (!link_layer) /* Release 0.1.0 has none. */
		link_layer = "";
	for (size_t i = 0; i < COUNT_OF(providers); i++)
		if (strcmp(providers[i].name, name) == 0 &&
		    (!providers[i].link_layer || strcmp(providers[i].link_layer, link_layer) == 0))
			return &providers[i];
	fail_at(HERE, "the table has no provider called %s", name);
}

const struct device_quirks *quirks_of(const struct side *side)
{
	static const struct device_quirks any = { .flushes_by_itself = true,
						  .sends_nothing_inline = true,
						  .limits_queue_size = true };

	return provider_of(side)->uses_verbs && !is_soft_roce(side) && !is_soft_iwarp(side) ? &any : &profile_quirks;
}

static unsigned device_features(const struct side *side)
{
	if (is_soft_iwarp(side))
		return FEATURE_SHARED_RECEIVE_QUEUES;
	return is_soft_roce(side) ? DEVICE_FEATURES : 0;
}

bool must_have(const struct side *side, enum feature feature)
{
	return (provider_of(side)->features | device_features(side)) & ~profile_quirks.lacks & feature;
}

void check_feature(struct place place, const struct side *side, enum feature feature, const char *name, bool is_offered)
{
	if (is_offered)
		return;
	if (must_have(side, feature))
		fail_at(place, "%s must have %s", provider_of(side)->name, name);
	skip_on_this_provider(name);
}

void need_sends_that_wait(const struct side *side)
{
	if (provider_of(side)->needs_receive_first)
		skip_on_this_provider("a send cannot wait for its receive");
}

void need_immediate_data(const struct side *side)
{
	need_feature(side, FEATURE_IMMEDIATE_DATA, has_feature(side, DAT_IB_ATTR_IMMED_DATA));
}

void need_segments(const struct side *side, DAT_COUNT count)
{
	if (side->attributes->ia.max_iov_segments_per_dto < count)
		skip_on_this_provider("the adapter has too few segments");
}

DAT_COUNT default_segments(const struct side *side)
{
	const DAT_COUNT limit = side->attributes->ia.max_iov_segments_per_dto;

	return limit < DEFAULT_SEGMENTS && provider_of(side)->uses_verbs ? limit : DEFAULT_SEGMENTS;
}

DAT_EP_ATTR attributes_for(const struct side *side, DAT_COUNT depth)
{
	DAT_EP_ATTR attributes = ep_attributes(depth);

	attributes.max_recv_iov = attributes.max_request_iov = default_segments(side);
	return attributes;
}
