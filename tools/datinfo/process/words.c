#include "tools/datinfo/process/words.h"

#include "dapl/util/clock.h"
#include "dapl/util/compiler.h"
#include "tools/datinfo/process/stats_file.h"

#include <inttypes.h>
#include <stdio.h>

_Static_assert(LARGEST_STATS_MIB == 1024, "an explanation states it");

const struct status_words status_words[PROCESS_STATUSES] = {
	[PROCESS_OK] = { "ok", NULL },
	[PROCESS_ABSENT] = { "no-process", "does not exist." },
	[PROCESS_NO_DAT] = { "no-dat", "has no DAT adapter open." },
	[PROCESS_NO_STATISTICS] = { "no-statistics", "has loaded a DAT provider, but has no statistics. It has no "
						     "adapter open now, runs "
						     "DAPL 2.1.10 or Dapple 0.1.0, or could not make a memfd." },
	[PROCESS_OTHER_USER] = { "other-user", "belongs to another user. Run datinfo as that user, or as root." },
	[PROCESS_NOT_DUMPABLE] = { "not-dumpable",
				   "is not dumpable, or has privileges or a group that datinfo lacks, so "
				   "the kernel hides its descriptors. Run datinfo as root." },
	[PROCESS_OTHER_VERSION] = { "other-version", "runs another release of Dapple, whose statistics have another "
						     "version. Use that release's datinfo." },
	[PROCESS_DAMAGED] = { "damaged", "has statistics that are damaged, and are not shown." },
	[PROCESS_TOO_LARGE] = { "too-large", "has statistics of over 1 GiB, which are not read." },
	[PROCESS_UNREADABLE] = { "unreadable", "could not be read. datinfo may lack descriptors or memory." },
};

const char *const state_names[] = {
	[DAT_EP_STATE_UNCONNECTED] = "unconnected",
	[DAT_EP_STATE_UNCONFIGURED_UNCONNECTED] = "unconfigured",
	[DAT_EP_STATE_RESERVED] = "reserved",
	[DAT_EP_STATE_UNCONFIGURED_RESERVED] = "reserved",
	[DAT_EP_STATE_PASSIVE_CONNECTION_PENDING] = "requested",
	[DAT_EP_STATE_UNCONFIGURED_PASSIVE] = "requested",
	[DAT_EP_STATE_ACTIVE_CONNECTION_PENDING] = "connecting",
	[DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING] = "requested",
	[DAT_EP_STATE_UNCONFIGURED_TENTATIVE] = "requested",
	[DAT_EP_STATE_CONNECTED] = "connected",
	[DAT_EP_STATE_DISCONNECT_PENDING] = "disconnecting",
	[DAT_EP_STATE_DISCONNECTED] = "disconnected",
	[DAT_EP_STATE_COMPLETION_PENDING] = "accepting",
	[DAT_EP_STATE_CONNECTED_SINGLE_PATH] = "connected",
	[DAT_EP_STATE_CONNECTED_MULTI_PATH] = "connected",
};

const char *const post_names[POST_KINDS] = {
	[POST_MESSAGE] = "send",
	[POST_WRITE] = "write",
	[POST_READ] = "read",
	[POST_WRITE_IMMEDIATE] = "write_immediate",
	[POST_DATAGRAM] = "datagram",
	[POST_FETCH_AND_ADD] = "fetch_and_add",
	[POST_COMPARE_AND_SWAP] = "compare_and_swap",
	[POST_BIND] = "bind",
};

/* Seven units reach past 2^64. */
static struct words scaled(uint64_t value, uint64_t step, const char *const units[static 7])
{
	struct words words;
	uint64_t tenths = 0;
	size_t unit = 0;

	for (; value >= step; value /= step, unit++)
		tenths = value % step * 10 / step;
	if (unit == 0)
		snprintf(words.text, sizeof(words.text), "%" PRIu64 "%s", value, units[0]);
	else
		snprintf(words.text, sizeof(words.text), "%" PRIu64 ".%" PRIu64 "%s", value, tenths, units[unit]);
	return words;
}

struct words size_words(uint64_t bytes)
{
	return scaled(bytes, 1024, (const char *const[]){ " B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB" });
}

struct words count_words(uint64_t count)
{
	return scaled(count, 1000, (const char *const[]){ "", "k", "M", "G", "T", "P", "E" });
}

struct words age_words(uint64_t nanoseconds)
{
	const uint64_t seconds = nanoseconds / SECOND, minutes = seconds / 60;
	struct words words;

	if (minutes < 2)
		snprintf(words.text, sizeof(words.text), "%" PRIu64 " s", seconds);
	else if (minutes < 120)
		snprintf(words.text, sizeof(words.text), "%" PRIu64 " min", minutes);
	else
		snprintf(words.text, sizeof(words.text), "%" PRIu64 " h", minutes / 60);
	return words;
}

struct words tag_words(uint64_t tag)
{
	struct words words;

	snprintf(words.text, sizeof(words.text), "0x%" PRIx64, tag);
	return words;
}

struct words source_words(uint32_t endpoint)
{
	struct words words = { "any endpoint" };

	if (endpoint)
		snprintf(words.text, sizeof(words.text), "endpoint %u", endpoint);
	return words;
}

struct words evd_kind_words(uint32_t flags)
{
	static const struct {
		uint32_t flag;
		const char *name;
	} kinds[] = {
		{ DAT_EVD_DTO_FLAG, "dto" },	 { DAT_EVD_RMR_BIND_FLAG, "bind" },
		{ DAT_EVD_CR_FLAG, "cr" },	 { DAT_EVD_CONNECTION_FLAG, "connection" },
		{ DAT_EVD_ASYNC_FLAG, "async" }, { DAT_EVD_SOFTWARE_FLAG, "software" },
	};
	struct words words = { "" };
	size_t length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (flags & kinds[i].flag)
			length += (size_t)snprintf(words.text + length, sizeof(words.text) - length, "%s%s",
						   length ? "," : "", kinds[i].name);
	return words;
}
