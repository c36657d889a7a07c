/* The entries of dat.conf that name this library, and the opening and closing of their targets. */
#include "trace.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Never freed, since proxies point to the table. Only is_added changes once it is on the list. */
struct entry {
	DAT_PROVIDER table;
	DAT_PROVIDER_INFO key;
	atomic_bool is_added;
	struct entry *next;
	char target[];
};

/* Only dat_provider_init() adds to it, and those calls never overlap. Opens read it meanwhile. */
static struct entry *_Atomic entries;

/* The opens that this thread is inside, innermost first. */
struct opening {
	const struct entry *entry;
	const struct opening *outer;
};
static _Thread_local const struct opening *openings;

static bool has_key(const struct entry *entry, const DAT_PROVIDER_INFO *key)
{
	return strcmp(entry->key.ia_name, key->ia_name) == 0 && entry->key.is_thread_safe == key->is_thread_safe &&
	       entry->key.dapl_version_major == key->dapl_version_major &&
	       entry->key.dapl_version_minor == key->dapl_version_minor;
}

static struct entry *find_or_add(const DAT_PROVIDER_INFO *key, const char *target)
{
	for (struct entry *entry = entries; entry; entry = entry->next)
		if (has_key(entry, key) && strcmp(entry->target, target) == 0)
			return entry;

	const size_t size = strlen(target) + 1;
	struct entry *entry = calloc(1, sizeof(*entry) + size);

	if (!entry)
		return NULL;
	entry->table = trace_calls;
	entry->table.device_name = entry->key.ia_name;
	entry->key = *key;
	memcpy(entry->target, target, size);
	entry->next = entries;
	entries = entry;
	return entry;
}

void dat_provider_init(const DAT_PROVIDER_INFO *key, const char *parameters)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct entry *entry = find_or_add(key, parameters);

	pthread_once(&once, proxies_watch_forks);
	if (!entry)
		return;
	/* Set first: another thread may open the entry as soon as it is added. */
	entry->is_added = true;
	if (dat_registry_add_provider(&entry->table, &entry->key) != DAT_SUCCESS)
		entry->is_added = false;
}

void dat_provider_fini(const DAT_PROVIDER_INFO *key)
{
	/* If the add failed, what is under this key is another's. */
	for (struct entry *entry = entries; entry; entry = entry->next)
		if (entry->is_added && has_key(entry, key) &&
		    dat_registry_remove_provider(&entry->table, &entry->key) == DAT_SUCCESS)
			entry->is_added = false;
}

/* Entries may differ in thread safety alone. Dapple's registry passes the table's own string, which tells which. */
static struct entry *find_by_name(const char *name)
{
	struct entry *namesake = NULL;

	for (struct entry *entry = entries; entry; entry = entry->next) {
		if (entry->key.ia_name == name)
			return entry;
		if (entry->is_added && strcmp(entry->key.ia_name, name) == 0)
			namesake = entry;
	}
	return namesake;
}

/* Refuses an entry that this thread is opening already: it leads back to itself, perhaps through others. */
static DAT_RETURN begin_opening(struct opening *opening, const struct entry *entry)
{
	if (!entry)
		return DAT_CLASS_ERROR | DAT_PROVIDER_NOT_FOUND | DAT_NAME_NOT_REGISTERED;
	for (const struct opening *other = openings; other; other = other->outer) {
		if (other->entry == entry) {
			fprintf(stderr, "%s: this entry forwards to itself; its parameters must name another\n",
				entry->key.ia_name);
			return DAT_CLASS_ERROR | DAT_INVALID_PARAMETER | DAT_INVALID_ARG1;
		}
	}
	*opening = (struct opening){ entry, openings };
	openings = opening;
	return DAT_SUCCESS;
}

static DAT_RETURN open_target(struct entry *entry, DAT_COUNT qlen, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia)
{
	DAT_EVD_HANDLE evd = inner(*async_evd);
	DAT_IA_HANDLE integer, pointer = DAT_HANDLE_NULL;
	/* Under the same version and thread safety, since the target reports those on our behalf. */
	const DAT_RETURN status = dat_ia_openv(entry->target, qlen, &evd, &integer, entry->key.dapl_version_major,
					       entry->key.dapl_version_minor, entry->key.is_thread_safe);

	if (status != DAT_SUCCESS)
		return status;
	dats_get_ia_handle(integer, &pointer);

	DAT_IA_HANDLE ia_proxy = outer(&entry->table, pointer);
	DAT_EVD_HANDLE evd_proxy = outer(&entry->table, evd);

	if (!ia_proxy || (evd && !evd_proxy)) {
		dat_ia_close(integer, DAT_CLOSE_ABRUPT_FLAG);
		return OUT_OF_MEMORY;
	}
	*ia = ia_proxy;
	*async_evd = evd_proxy;
	return DAT_SUCCESS;
}

DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT qlen, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia)
{
	if (!async_evd)
		return DAT_CLASS_ERROR | DAT_INVALID_PARAMETER | DAT_INVALID_ARG3;

	struct entry *entry = find_by_name(name);
	struct opening opening;
	DAT_RETURN status = begin_opening(&opening, entry);

	if (status != DAT_SUCCESS)
		return status;
	status = open_target(entry, qlen, async_evd, ia);
	openings = opening.outer;
	return trace(&entry->table, "ia_open", status == DAT_SUCCESS ? *ia : DAT_HANDLE_NULL, status);
}

/* Through the registry, which has to release the target. */
DAT_RETURN ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
{
	DAT_IA_HANDLE integer;
	DAT_RETURN status = dats_get_ia_handle(inner(ia), &integer);

	if (status == DAT_SUCCESS)
		status = dat_ia_close(integer, flags);
	return trace(table_of(ia), "ia_close", ia, status);
}

void give_own_name(const DAT_PROVIDER *table, DAT_PROVIDER_ATTR *attr)
{
	if (attr)
		snprintf(attr->provider_name, sizeof(attr->provider_name), "%s", table->device_name);
}

static DAT_RETURN query_target(const struct entry *entry, va_list arguments)
{
	DAT_HANDLE *query = va_arg(arguments, DAT_HANDLE *);
	const DAT_IA_ATTR_MASK ia_mask = va_arg(arguments, DAT_IA_ATTR_MASK);
	DAT_IA_ATTR *ia_attr = va_arg(arguments, DAT_IA_ATTR *);
	const DAT_PROVIDER_ATTR_MASK provider_mask = va_arg(arguments, DAT_PROVIDER_ATTR_MASK);
	DAT_PROVIDER_ATTR *provider_attr = va_arg(arguments, DAT_PROVIDER_ATTR *);
	const DAT_RETURN status =
		dat_ib_open_query(entry->target, query, ia_mask, ia_attr, provider_mask, provider_attr);

	if (status != DAT_SUCCESS)
		return status;
	give_own_name(&entry->table, provider_attr);

	DAT_HANDLE proxy = outer(&entry->table, *query);

	if (!proxy)
		dat_ib_close_query(*query);
	*query = proxy;
	return proxy ? DAT_SUCCESS : OUT_OF_MEMORY;
}

DAT_RETURN open_query(const char *name, va_list arguments)
{
	const struct entry *entry = find_by_name(name);
	struct opening opening;
	DAT_RETURN status = begin_opening(&opening, entry);

	if (status != DAT_SUCCESS)
		return status;
	status = query_target(entry, arguments);
	openings = opening.outer;
	return trace(&entry->table, "ib_open_query", DAT_HANDLE_NULL, status);
}
