#include "dapl/settings.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "dapl/log.h"

static const struct definition {
	const char *name;
	uint32_t least;
	uint32_t most;
	uint32_t usual;
	const char *help;
} definitions[SETTING_COUNT] = {
	[SETTING_DBG_TYPE] = { "DAPL_DBG_TYPE", 0, UINT32_MAX, LOG_USUAL_TOPICS, "mask of topics to log" },
	[SETTING_DBG_LEVEL] = { "DAPL_DBG_LEVEL", 0, UINT32_MAX, 0, "mask of further topics to log" },
	[SETTING_DBG_DEST] = { "DAPL_DBG_DEST", 0, UINT32_MAX, LOG_TO_STDERR, "mask of places to log to" },
	[SETTING_DISCONNECT_TIMEOUT_MS] = { "DAPL_DISCONNECT_TIMEOUT_MS", 1, INT32_MAX, 10000,
					    "how long a graceful disconnect waits for a request to finish" },
	[SETTING_MAX_INLINE] = { "DAPL_MAX_INLINE", 0, 4096, 64, "bytes that are copied into the work request" },
	[SETTING_WR_MAX] = { "DAPL_WR_MAX", 1, INT32_MAX, INT32_MAX, "the deepest work queue" },
	[SETTING_IB_MTU] = { "DAPL_IB_MTU", 0, UINT32_MAX, 4096, "the largest path MTU, in bytes" },
	[SETTING_CM_ARP_TIMEOUT_MS] = { "DAPL_CM_ARP_TIMEOUT_MS", 1, INT32_MAX, 4000,
					"time for one try at resolving an address" },
	[SETTING_CM_ARP_RETRY_COUNT] = { "DAPL_CM_ARP_RETRY_COUNT", 1, INT32_MAX, 15, "tries at resolving an address" },
	[SETTING_CM_ROUTE_TIMEOUT_MS] = { "DAPL_CM_ROUTE_TIMEOUT_MS", 1, INT32_MAX, 4000,
					  "time for one try at resolving a route" },
	[SETTING_CM_ROUTE_RETRY_COUNT] = { "DAPL_CM_ROUTE_RETRY_COUNT", 1, INT32_MAX, 15,
					   "tries at resolving a route" },
	[SETTING_CM_TOS] = { "DAPL_CM_TOS", 0, UINT8_MAX, 0, "type of service of the connections requested" },
};

static uint32_t replace(enum setting setting, const char *text, uint32_t value)
{
	static atomic_bool warned[SETTING_COUNT];
	const struct definition *definition = &definitions[setting];

	if (!atomic_exchange(&warned[setting], true))
		log_message(LOG_WARNINGS, "%s=%s is not a number from %u to %u (%s); using %u", definition->name, text,
			    definition->least, definition->most, definition->help, value);
	return value;
}

uint32_t setting_read(enum setting setting)
{
	const struct definition *definition = &definitions[setting];
	const char *text = secure_getenv(definition->name);
	char *end;

	if (!text || !*text)
		return definition->usual;

	const long long value = strtoll(text, &end, 0);

	if (end == text)
		return replace(setting, text, definition->usual);
	if (value < definition->least)
		return replace(setting, text, definition->least);
	if (value > definition->most)
		return replace(setting, text, definition->most);
	return (uint32_t)value;
}
