/* Whether two adapters can stand in for each other. Only their providers know, so both are opened and asked. */
#include "dat/ia_table.h"
#include "dat/status.h"

#include <string.h>

enum {
	ASYNC_EVD_LENGTH = 8
};

static bool is_name(const char *name)
{
	return name && strnlen(name, DAT_NAME_MAX_LENGTH) < DAT_NAME_MAX_LENGTH;
}

static DAT_RETURN ask(DAT_NAME_PTR name, DAT_NAME_PTR other_name, DAT_HA_RELATIONSHIP *opinion)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	DAT_RETURN status = dat_ia_open(name, ASYNC_EVD_LENGTH, &async_evd, &ia);
	if (status != DAT_SUCCESS)
		return status;
	DAT_IA_HANDLE adapter = ia_table_find(ia);
	DAT_IA_HA_RELATED_FUNC is_related = provider_of(adapter)->ia_ha_related_func;
	DAT_BOOLEAN related = DAT_FALSE;
	if (is_related && is_related(adapter, other_name, &related) == DAT_SUCCESS)
		*opinion = related ? DAT_HA_TRUE : DAT_HA_FALSE;
	else
		*opinion = DAT_HA_UNKNOWN;
	return dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
}

static DAT_HA_RELATIONSHIP combine(DAT_HA_RELATIONSHIP first, DAT_HA_RELATIONSHIP second)
{
	if (first == DAT_HA_UNKNOWN)
		return second;
	return second == DAT_HA_UNKNOWN || second == first ? first : DAT_HA_CONFLICTING;
}

DAT_RETURN dat_registry_providers_related(DAT_NAME_PTR first_name, DAT_NAME_PTR second_name,
					  DAT_HA_RELATIONSHIP *relationship)
{
	if (!is_name(first_name))
		return invalid_parameter(DAT_INVALID_ARG1);
	if (!is_name(second_name))
		return invalid_parameter(DAT_INVALID_ARG2);
	if (!relationship)
		return invalid_parameter(DAT_INVALID_ARG3);

	DAT_HA_RELATIONSHIP first = DAT_HA_UNKNOWN;
	DAT_HA_RELATIONSHIP second = DAT_HA_UNKNOWN;
	DAT_RETURN status = ask(first_name, second_name, &first);
	if (status == DAT_SUCCESS)
		status = ask(second_name, first_name, &second);
	if (status == DAT_SUCCESS)
		*relationship = combine(first, second);
	return status;
}
