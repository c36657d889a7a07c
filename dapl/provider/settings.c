#include "dapl/provider/settings.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "dapl/util/compiler.h"
#include "dapl/util/log.h"

enum provider_mask {
	CMA = 1 << KIND_CMA,
	SCM = 1 << KIND_SCM,
	UCM = 1 << KIND_UCM,
	SOFT = 1 << KIND_SOFT,
	VERBS = CMA | SCM | UCM,
	ALL = VERBS | SOFT,
};

static const struct definition {
	const char *name;
	enum provider_mask read_by;
	enum setting_form form;
	uint32_t least;
	uint32_t most;
	uint32_t usual;
	const char *help;
	enum provider_mask chosen_by; /* These providers have a default of their own. */
	bool follows_job_size;
} definitions[SETTING_COUNT] = {
	[SETTING_DBG_TYPE] = { "DAPL_DBG_TYPE", ALL, FORM_MASK, 0, UINT32_MAX, LOG_USUAL_TOPICS,
			       .help = "mask of topics to log" },
	[SETTING_DBG_LEVEL] = { "DAPL_DBG_LEVEL", ALL, FORM_MASK, 0, UINT32_MAX, 0,
				.help = "mask of further topics to log" },
	[SETTING_DBG_DEST] = { "DAPL_DBG_DEST", ALL, FORM_MASK, 0, UINT32_MAX, LOG_TO_STDERR,
			       .help = "mask of places to log to" },
	[SETTING_DISCONNECT_TIMEOUT_MS] = { "DAPL_DISCONNECT_TIMEOUT_MS", ALL, FORM_TIME, 1, INT32_MAX, 10000,
					    .help = "how long a graceful disconnect waits for a request to finish" },
	[SETTING_KEEPALIVE_MS] = { "DAPL_KEEPALIVE_MS", ALL, FORM_TIME, 0, INT32_MAX, 0,
				   .help = "how often a connection is probed; 0 for never", .chosen_by = CMA | UCM },
	[SETTING_COUNTERS] = { "DAPL_COUNTERS", ALL, FORM_PLAIN, 0, 1, 0,
			       .help = "endpoints and EVDs count from the open on" },
	[SETTING_MAX_INLINE] = { "DAPL_MAX_INLINE", ALL, FORM_COUNT, 0, 4096, 64,
				 .help = "bytes that are copied into the work request", .chosen_by = SCM },
	[SETTING_WR_MAX] = { "DAPL_WR_MAX", ALL, FORM_COUNT, 1, INT32_MAX, INT32_MAX,
			     .help = "the deepest work queue" },
	[SETTING_NAME_PORT] = { "DAPL_NAME_PORT", ALL, FORM_PLAIN, 1, 61440, 20480,
				.help = "the first of the 4,096 UDP ports for names" },
	[SETTING_NAME_NETDEV] = { "DAPL_NAME_NETDEV", ALL, FORM_TEXT,
				  .help = "the interface for names, if the adapter has no IP address" },
	[SETTING_IB_MTU] = { "DAPL_IB_MTU", VERBS, FORM_COUNT, 0, UINT32_MAX, 4096,
			     .help = "the largest path MTU, in bytes" },
	[SETTING_CM_ARP_TIMEOUT_MS] = { "DAPL_CM_ARP_TIMEOUT_MS", CMA, FORM_TIME, 1, INT32_MAX, 4000,
					.help = "time for one try at resolving an address" },
	[SETTING_CM_ARP_RETRY_COUNT] = { "DAPL_CM_ARP_RETRY_COUNT", CMA, FORM_COUNT, 1, INT32_MAX, 15,
					 .help = "tries at resolving an address" },
	[SETTING_CM_ROUTE_TIMEOUT_MS] = { "DAPL_CM_ROUTE_TIMEOUT_MS", CMA, FORM_TIME, 1, INT32_MAX, 4000,
					  .help = "time for one try at resolving a route" },
	[SETTING_CM_ROUTE_RETRY_COUNT] = { "DAPL_CM_ROUTE_RETRY_COUNT", CMA, FORM_COUNT, 1, INT32_MAX, 15,
					   .help = "tries at resolving a route" },
	[SETTING_CM_TOS] = { "DAPL_CM_TOS", VERBS, FORM_PLAIN, 0, UINT8_MAX, 0,
			     .help = "type of service of the connections requested" },
	[SETTING_IB_PKEY] = { "DAPL_IB_PKEY", SCM | UCM, FORM_TEXT, .help = "the partition, by its key" },
	[SETTING_IB_GID_INDEX] = { "DAPL_IB_GID_INDEX", SCM | UCM, FORM_TEXT, .help = "the GID to use, by its index" },
	[SETTING_IB_NETDEV] = { "DAPL_IB_NETDEV", SCM | UCM, FORM_TEXT,
				.help = "the RoCE GID to use, by its interface" },
	[SETTING_IB_SL] = { "DAPL_IB_SL", SCM | UCM, FORM_PLAIN, 0, 15, 0, .help = "service level" },
	[SETTING_ACK_TIMER] = { "DAPL_ACK_TIMER", VERBS, FORM_PLAIN, 0, 31, 20,
				.help = "wait for an acknowledgement: 4.096 us x 2^n" },
	[SETTING_ACK_RETRY] = { "DAPL_ACK_RETRY", SCM | UCM, FORM_PLAIN, 0, 7, 6,
				.help = "retries without an acknowledgement" },
	[SETTING_RNR_TIMER] = { "DAPL_RNR_TIMER", SCM | UCM, FORM_PLAIN, 0, 31, 12,
				.help = "InfiniBand's code for the pause after a missing receive" },
	[SETTING_RNR_RETRY] = { "DAPL_RNR_RETRY", SCM | UCM, FORM_PLAIN, 0, 7, 7,
				.help = "retries after a missing receive, 7 being endless" },
	[SETTING_GLOBAL_ROUTING] = { "DAPL_GLOBAL_ROUTING", SCM | UCM, FORM_PLAIN, 0, 1, 0,
				     .help = "a GRH within an InfiniBand subnet too" },
	[SETTING_HOP_LIMIT] = { "DAPL_HOP_LIMIT", SCM | UCM, FORM_PLAIN, 1, 255, 255, .help = "hop limit of the GRH" },
	[SETTING_TCLASS] = { "DAPL_TCLASS", VERBS, FORM_PLAIN, 0, 255, 0,
			     .help = "traffic class of the GRH, the whole byte" },
	[SETTING_SCM_NETDEV] = { "DAPL_SCM_NETDEV", SCM, FORM_TEXT,
				 .help = "the interface whose IPv4 address is the adapter's" },
	[SETTING_SCM_TIMEOUT_MS] = { "DAPL_SCM_TIMEOUT_MS", SCM, FORM_TIME, 1, INT32_MAX, 30000,
				     .help = "how long a listener waits for a client's request" },
	[SETTING_NETWORK_NODES] = { "DAPL_NETWORK_NODES", UCM, FORM_COUNT, 1, INT32_MAX, 32,
				    .help = "nodes in the job" },
	[SETTING_NETWORK_PPN] = { "DAPL_NETWORK_PPN", UCM, FORM_COUNT, 1, INT32_MAX, 32,
				  .help = "processes on each node" },
	[SETTING_NETWORK_PROCESS_NUM] = { "DAPL_NETWORK_PROCESS_NUM", UCM, FORM_COUNT, 1, INT32_MAX, 1024,
					  .help = "processes in the job", .follows_job_size = true },
	[SETTING_NETWORK_THRESHOLD] = { "DAPL_NETWORK_TRESHOLD", UCM, FORM_COUNT, 0, INT32_MAX, 1024,
					.help = "a job with more processes is a large one" },
	[SETTING_UCM_REP_TIME] = { "DAPL_UCM_REP_TIME", UCM, FORM_TIME, 1, INT32_MAX, 800,
				   .help = "first wait for the answer to a request, in ms", .follows_job_size = true },
	[SETTING_UCM_RTU_TIME] = { "DAPL_UCM_RTU_TIME", UCM, FORM_TIME, 1, INT32_MAX, 800,
				   .help = "first wait for the confirmation of an accept, in ms",
				   .follows_job_size = true },
	[SETTING_UCM_RETRY] = { "DAPL_UCM_RETRY", UCM, FORM_PLAIN, 1, 30, 10,
				.help = "sends of a request or an accept" },
	[SETTING_UCM_DREP_TIME] = { "DAPL_UCM_DREP_TIME", UCM, FORM_TIME, 1, INT32_MAX, 200,
				    .help = "first wait for the answer to a disconnect, in ms",
				    .follows_job_size = true },
	[SETTING_UCM_DREQ_RETRY] = { "DAPL_UCM_DREQ_RETRY", UCM, FORM_PLAIN, 0, 30, 7,
				     .help = "repeats of a disconnect" },
	[SETTING_UCM_WAIT_TIME] = { "DAPL_UCM_WAIT_TIME", UCM, FORM_TIME, 0, INT32_MAX, 60000,
				    .help = "how long an ended connection is remembered, in ms",
				    .follows_job_size = true },
	[SETTING_UCM_QP_SIZE] = { "DAPL_UCM_QP_SIZE", UCM, FORM_COUNT, 8, INT32_MAX, 500,
				  .help = "depth of the service queue pair", .follows_job_size = true },
	[SETTING_UCM_DEFAULT_PKEY] = { "DAPL_UCM_DEFAULT_PKEY", UCM, FORM_PLAIN, 0, 1, 0,
				       .help = "the service queue pair stays in the default partition" },
	[SETTING_UCM_NAMES] = { "DAPL_UCM_NAMES", UCM, FORM_PLAIN, 0, 1, 0,
				.help = "service points can be reached by an IPv4 address" },
	[SETTING_SOFT_PATH] = { "DAPL_SOFT_PATH", SOFT, FORM_TEXT, .help = "how data moves: auto, shm or tcp" },
	[SETTING_SOFT_CROSS_MEMORY] = { "DAPL_SOFT_CROSS_MEMORY", SOFT, FORM_PLAIN, 0, 1, 1,
					.help = "copy straight between processes; unset, only if there is no seccomp "
						"filter",
					.chosen_by = SOFT },
	[SETTING_SOFT_TIMEOUT_MS] = { "DAPL_SOFT_TIMEOUT_MS", SOFT, FORM_TIME, 1, INT32_MAX, 30000,
				      .help = "how long a peer's host may leave a message of ours unanswered" },
};

static const struct unit {
	enum setting_form form;
	const char *suffix;
	int64_t multiplier;
	int64_t divisor;
} units[] = {
	{ FORM_TIME, "us", 1, 1000 },	 { FORM_TIME, "ms", 1, 1 },	  { FORM_TIME, "s", 1000, 1 },
	{ FORM_TIME, "min", 60000, 1 },	 { FORM_COUNT, "k", 1 << 10, 1 }, { FORM_COUNT, "m", 1 << 20, 1 },
	{ FORM_COUNT, "g", 1 << 30, 1 },
};

static const char *skip_blanks(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static bool parse(const char *text, enum setting_form form, int64_t *value)
{
	char *end;

	*value = strtoll(text, &end, 0);
	if (end == text)
		return false;

	const char *suffix = skip_blanks(end);

	for (const struct unit *unit = units; unit < units + ARRAY_SIZE(units); unit++) {
		const size_t length = strlen(unit->suffix);

		if (unit->form != form || strncasecmp(suffix, unit->suffix, length) != 0 ||
		    *skip_blanks(suffix + length))
			continue;
		/* Rounded up, since a time of 0 can mean never. */
		if (*value > 0)
			*value = howmany(MIN(*value, INT64_MAX / 2 / unit->multiplier) * unit->multiplier,
					 unit->divisor);
		return true;
	}
	return !*suffix;
}

static uint32_t replace(enum setting setting, const char *text, uint32_t value)
{
	static atomic_bool warned[SETTING_COUNT];
	const struct definition *definition = &definitions[setting];
	const char *unit_hint = definition->form == FORM_TIME	 ? " ms, or one with the unit us, ms, s or min"
				: definition->form == FORM_COUNT ? ", which may end in k, m or g"
								 : "";

	if (!atomic_exchange(&warned[setting], true))
		log_message(LOG_WARNINGS, "%s=%s is not a whole number from %u to %u%s (%s); using %u",
			    definition->name, text, definition->least, definition->most, unit_hint, definition->help,
			    value);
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

enum setting_form setting_form(enum setting setting)
{
	return definitions[setting].form;
}

bool setting_is_read_by(enum setting setting, enum provider_kind provider)
{
	return definitions[setting].read_by & (1U << provider);
}

bool setting_has_fixed_default(enum setting setting, enum provider_kind provider)
{
	const struct definition *definition = &definitions[setting];
	const bool job_is_sized = setting_text(SETTING_NETWORK_NODES) || setting_text(SETTING_NETWORK_PPN) ||
				  setting_text(SETTING_NETWORK_PROCESS_NUM) || setting_text(SETTING_NETWORK_THRESHOLD);

	return !(definition->chosen_by & (1U << provider)) && !(definition->follows_job_size && job_is_sized);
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
	int64_t value;

	if (!text)
		return usual;
	if (!parse(text, definition->form, &value))
		return replace(setting, text, usual);
	if (value < definition->least)
		return replace(setting, text, definition->least);
	if (value > definition->most)
		return replace(setting, text, definition->most);
	return (uint32_t)value;
}
