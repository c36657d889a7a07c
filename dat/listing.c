/* Which entries a program is offered. It may use the first that opens, or every one. */
#include "dat/static_registry.h"
#include "dat/status.h"
#include "dat/trial.h"
#include "dat/util/log.h"

#include <stdlib.h>
#include <sys/param.h>

struct listing {
	bool lacks_memory;
	const struct static_entry **entries;
	size_t count;
};

static void append(struct listing *listing, const struct static_entry *entry)
{
	const size_t count = listing->count;
	if ((count & (count - 1)) == 0) { /* The room doubles at each power of two. */
		const struct static_entry **larger =
			reallocarray(listing->entries, 2 * count + 1, sizeof(struct static_entry *));
		listing->lacks_memory |= !larger;
		if (!larger)
			return;
		listing->entries = larger;
	}
	listing->entries[listing->count++] = entry;
}

static bool contains(const struct listing *listing, const struct static_entry *entry)
{
	for (size_t i = 0; i < listing->count; i++)
		if (listing->entries[i] == entry)
			return true;
	return false;
}

/*
 * Each thread tries the adapter itself, so none waits for another. Only success is remembered, as a port can recover.
 */
static bool passes_trial(struct static_entry *entry)
{
	if (entry->has_passed_trial)
		return true;
	const struct trial trial = trial_run(entry->key.ia_name);
	if (trial.status == DAT_SUCCESS)
		entry->has_passed_trial = true;
	else
		registry_log(TOPIC_STATIC_REGISTRY, "%s: not listed, as %s returns %#x", entry->key.ia_name,
			     trial.last_call, trial.status);
	return trial.status == DAT_SUCCESS;
}

static void offer(struct static_entry *entry, void *context)
{
	struct listing *listing = context;
	if (!entry->discovered || !contains(listing, entry))
		append(listing, entry);
}

static void offer_if_fit(struct static_entry *entry, void *context)
{
	if (entry->is_fallback || passes_trial(entry))
		offer(entry, context);
}

static void drop_needless_fallbacks(struct listing *listing)
{
	size_t kept = 0;
	for (size_t i = 0; i < listing->count; i++)
		if (!listing->entries[i]->is_fallback)
			listing->entries[kept++] = listing->entries[i];
	if (kept > 0)
		listing->count = kept;
}

static DAT_RETURN copy_out(const struct listing *listing, DAT_COUNT max_to_return, DAT_COUNT *entries_returned,
			   DAT_PROVIDER_INFO *list[])
{
	if (max_to_return <= 0) {
		/* Programs make this mistake on purpose, to learn how long their list must be. */
		*entries_returned = (DAT_COUNT)listing->count;
		return invalid_parameter(DAT_INVALID_ARG1);
	}
	if (!list)
		return invalid_parameter(DAT_INVALID_ARG3);

	const size_t count = MIN((size_t)max_to_return, listing->count);
	for (size_t i = 0; i < count; i++)
		if (!list[i])
			return invalid_parameter(DAT_INVALID_ARG3);
	for (size_t i = 0; i < count; i++)
		*list[i] = listing->entries[i]->key;
	*entries_returned = (DAT_COUNT)count;
	return DAT_SUCCESS;
}

DAT_RETURN dat_registry_list_providers(DAT_COUNT max_to_return, DAT_COUNT *entries_returned, DAT_PROVIDER_INFO *list[])
{
	NO_CANCELLATION;
	if (!entries_returned)
		return invalid_parameter(DAT_INVALID_ARG2);
	if (!static_registry_read())
		return failure(DAT_INSUFFICIENT_RESOURCES, DAT_NO_SUBTYPE);

	struct listing listing = { 0 };
	static_registry_visit_machine(offer_if_fit, &listing);
	static_registry_visit_file(offer, &listing);
	drop_needless_fallbacks(&listing);
	const DAT_RETURN status =
		listing.lacks_memory ? out_of_memory() : copy_out(&listing, max_to_return, entries_returned, list);
	free(listing.entries);
	return status;
}
