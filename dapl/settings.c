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
	[SETTING_KEEPALIVE_MS] = { "DAPL_KEEPALIVE_MS", 0, INT32_MAX, 0,
				   "how often a connection is probed; 0 for never" },
	[SETTING_COUNTERS] = { "DAPL_COUNTERS", 0, 1, 0, "endpoints and EVDs count from the open on" },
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
	[SETTING_IB_PKEY] = { "DAPL_IB_PKEY", .help = "the partition, by its key" },
	[SETTING_IB_GID_INDEX] = { "DAPL_IB_GID_INDEX", .help = "the GID to use, by its index" },
	[SETTING_IB_NETDEV] = { "DAPL_IB_NETDEV", .help = "the RoCE GID to use, by its interface" },
	[SETTING_IB_SL] = { "DAPL_IB_SL", 0, 15, 0, "service level" },
	[SETTING_ACK_TIMER] = { "DAPL_ACK_TIMER", 0, 31, 20, "wait for an acknowledgement: 4.096 us x 2^n" },
	[SETTING_ACK_RETRY] = { "DAPL_ACK_RETRY", 0, 7, 6, "retries without an acknowledgement" },
	[SETTING_RNR_TIMER] = { "DAPL_RNR_TIMER", 0, 31, 12,
				"InfiniBand's code for the pause after a missing receive" },
	[SETTING_RNR_RETRY] = { "DAPL_RNR_RETRY", 0, 7, 7, "retries after a missing receive, 7 being endless" },
	[SETTING_GLOBAL_ROUTING] = { "DAPL_GLOBAL_ROUTING", 0, 1, 0, "a GRH within an InfiniBand subnet too" },
	[SETTING_HOP_LIMIT] = { "DAPL_HOP_LIMIT", 1, 255, 255, "hop limit of the GRH" },
	[SETTING_TCLASS] = { "DAPL_TCLASS", 0, 255, 0, "traffic class of the GRH, the whole byte" },
	[SETTING_SCM_NETDEV] = { "DAPL_SCM_NETDEV", .help = "the interface whose IPv4 address is the adapter's" },
	[SETTING_SCM_TIMEOUT_MS] = { "DAPL_SCM_TIMEOUT_MS", 1, INT32_MAX, 30000,
				     "how long a listener waits for a client's request" },
	[SETTING_NETWORK_NODES] = { "DAPL_NETWORK_NODES", 1, INT32_MAX, 32, "nodes in the job" },
	[SETTING_NETWORK_PPN] = { "DAPL_NETWORK_PPN", 1, INT32_MAX, 32, "processes on each node" },
	[SETTING_NETWORK_PROCESS_NUM] = { "DAPL_NETWORK_PROCESS_NUM", 1, INT32_MAX, 1024, "processes in the job" },
	[SETTING_NETWORK_THRESHOLD] = { "DAPL_NETWORK_TRESHOLD", 0, INT32_MAX, 1024,
					"a job with more processes is a large one" },
	[SETTING_UCM_REP_TIME] = { "DAPL_UCM_REP_TIME", 1, INT32_MAX, 800,
				   "first wait for the answer to a request, in ms" },
	[SETTING_UCM_RTU_TIME] = { "DAPL_UCM_RTU_TIME", 1, INT32_MAX, 800,
				   "first wait for the confirmation of an accept, in ms" },
	[SETTING_UCM_RETRY] = { "DAPL_UCM_RETRY", 1, 30, 10, "sends of a request or an accept" },
	[SETTING_UCM_DREP_TIME] = { "DAPL_UCM_DREP_TIME", 1, INT32_MAX, 200,
				    "first wait for the answer to a disconnect, in ms" },
	[SETTING_UCM_DREQ_RETRY] = { "DAPL_UCM_DREQ_RETRY", 0, 30, 7, "repeats of a disconnect" },
	[SETTING_UCM_WAIT_TIME] = { "DAPL_UCM_WAIT_TIME", 0, INT32_MAX, 60000,
				    "how long an ended connection is remembered, in ms" },
	[SETTING_UCM_QP_SIZE] = { "DAPL_UCM_QP_SIZE", 8, INT32_MAX, 500, "depth of the service queue pair" },
	[SETTING_UCM_DEFAULT_PKEY] = { "DAPL_UCM_DEFAULT_PKEY", 0, 1, 0,
				       "the service queue pair stays in the default partition" },
	[SETTING_SOFT_PATH] = { "DAPL_SOFT_PATH", .help = "how data moves: auto, shm or tcp" },
	[SETTING_SOFT_CROSS_MEMORY] = { "DAPL_SOFT_CROSS_MEMORY", 0, 1, 1,
					"copy straight between processes where the kernel allows it" },
	[SETTING_SOFT_TIMEOUT_MS] = { "DAPL_SOFT_TIMEOUT_MS", 1, INT32_MAX, 30000,
				      "how long a peer's host may leave a message of ours unanswered" },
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

const char *setting_name(enum setting setting)
{
	return definitions[setting].name;
}

const char *setting_help(enum setting setting)
{
	return definitions[setting].help;
}

bool setting_is_number(enum setting setting)
{
	return definitions[setting].most > 0;
}

const char *setting_text(enum setting setting)
{
	const char *text = secure_getenv(definitions[setting].name);

	return text && *text ? text : NULL;
}

uint32_t setting_read(enum setting setting)
{
	return setting_read_or(setting, definitions[setting].usual);
}

uint32_t setting_read_or(enum setting setting, uint32_t usual)
{
	const struct definition *definition = &definitions[setting];
	const char *text = setting_text(setting);
	char *end;

	if (!text)
		return usual;

	const long long value = strtoll(text, &end, 0);

	if (end == text)
		return replace(setting, text, usual);
	if (value < definition->least)
		return replace(setting, text, definition->least);
	if (value > definition->most)
		return replace(setting, text, definition->most);
	return (uint32_t)value;
}
