#include "test/providers/soft/path.h"

void force_path(const char *path)
{
	set_environment("DAPL_SOFT_PATH", path);
}

const char *path_of(const struct side *side)
{
	const DAT_EP_ATTR attributes = query_ep(side).ep_attr;

	for (DAT_COUNT i = 0; i < attributes.ep_provider_specific_count; i++)
		if (strcmp(attributes.ep_provider_specific[i].name, "DAPL_SOFT_PATH") == 0)
			return attributes.ep_provider_specific[i].value;
	return NULL;
}

void assert_path(const struct side *side, const char *path)
{
	const char *taken = path_of(side);

	require(taken != NULL);
	assert_string_equal(taken, path);
}
