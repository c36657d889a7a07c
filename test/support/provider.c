#include "test/support/provider.h"

#include "test/support/skip.h"

enum {
	/* On verbs these depend on the device. Soft-RoCE has them all, and another device may lack any. */
	DEVICE_FEATURES = FEATURE_ATOMICS | FEATURE_SHARED_RECEIVE_QUEUES | FEATURE_WINDOWS | FEATURE_SCATTERED_READS |
			  FEATURE_TESTABLE_QUEUE_LIMITS,
};

static const struct provider providers[] = {
	{
		.name = "SOFT",
		.features = FEATURE_DATAGRAMS | FEATURE_COMMON_SERVICE_POINTS | DEVICE_FEATURES,
		.listens_on_socket = true,
	},
	{
		.name = "CMA",
		.features = FEATURE_COMMON_SERVICE_POINTS,
		.customary_private_data_size = 56,
		.uses_verbs = true,
		.pads_private_data = true,
		.has_privileged_qualifiers = true,
	},
	{
		.name = "SCM",
		.features = FEATURE_DATAGRAMS | FEATURE_COMMON_SERVICE_POINTS,
		.customary_private_data_size = 68,
		.uses_verbs = true,
		.listens_on_socket = true,
		.has_privileged_qualifiers = true,
	},
	{
		.name = "UCM",
		.features = FEATURE_DATAGRAMS,
		.customary_private_data_size = 68,
		.uses_verbs = true,
		.has_address_per_adapter = true,
		.closed_adapter_is_silent = true,
		.learns_of_death_by_probe = true,
	},
};

const struct provider *provider_of(const struct side *side)
{
	const char *name = named_attribute(side->attributes, "DAT_IB_PROVIDER_NAME");

	require(name != NULL);
	for (size_t i = 0; i < COUNT_OF(providers); i++)
		if (strcmp(providers[i].name, name) == 0)
			return &providers[i];
	fail_at(HERE, "the table has no provider called %s", name);
}

bool must_have(const struct side *side, enum feature feature)
{
	return (provider_of(side)->features | (is_soft_roce(side) ? DEVICE_FEATURES : 0)) & feature;
}

void check_feature(struct place place, const struct side *side, enum feature feature, const char *name, bool is_offered)
{
	if (is_offered)
		return;
	if (must_have(side, feature))
		fail_at(place, "%s must have %s", provider_of(side)->name, name);
	skip_on_this_provider(name);
}
