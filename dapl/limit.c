#include "dapl/limit.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "dapl/log.h"
#include "dapl/util/compiler.h"

static bool is_first_time(const char *attribute)
{
	static const char *_Atomic named[32];

	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		const char *found = NULL;

		if (atomic_compare_exchange_strong(&named[i], &found, attribute) || found == attribute)
			return !found;
	}
	return false;
}

bool within_limit(const char *attribute, int64_t asked, int64_t limit)
{
	if (asked > limit && is_first_time(attribute))
		log_message(LOG_ERRORS, "%s: %" PRId64 " was asked for, and the adapter's limit is %" PRId64, attribute,
			    asked, limit);
	return asked >= 0 && asked <= limit;
}
