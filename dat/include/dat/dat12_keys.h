/*
 * Finds a region by its key: 1.2's dat_rmr_bind() has only the key, 2.0's needs the handle, and no call turns one into
 * the other. Programs include <dat/udat.h>.
 */
#ifndef DAT12_KEYS_H
#define DAT12_KEYS_H

#include <pthread.h>

#include <dat/dat12_common.h>

#define DAT12_KEY_BUCKETS 1021

struct dat12_key {
	struct dat12_key *next;
	DAT_IA_HANDLE ia_handle;
	DAT_LMR_HANDLE lmr_handle;
	DAT_LMR_CONTEXT lmr_context;
};

#ifdef __cplusplus
extern "C" {
#endif

/* Weak, so that the files of a program, and its libraries, share one table. */
__attribute__((weak, visibility("default"))) struct dat12_key *dat12_keys[DAT12_KEY_BUCKETS];
__attribute__((weak, visibility("default"))) pthread_mutex_t dat12_keys_lock = PTHREAD_MUTEX_INITIALIZER;

#ifdef __cplusplus
}
#endif

static __inline__ struct dat12_key **dat12_keys_bucket(DAT_LMR_CONTEXT lmr_context)
{
	return &dat12_keys[lmr_context % DAT12_KEY_BUCKETS];
}

/* It goes first, so that it hides a freed region with the same key that another thread has yet to remove. */
static __inline__ void dat12_keys_add(struct dat12_key *key)
{
	struct dat12_key **bucket = dat12_keys_bucket(key->lmr_context);

	pthread_mutex_lock(&dat12_keys_lock);
	key->next = *bucket;
	*bucket = key;
	pthread_mutex_unlock(&dat12_keys_lock);
}

/* Returns null if the adapter has no such region. */
static __inline__ DAT_LMR_HANDLE dat12_keys_find(DAT_IA_HANDLE ia_handle, DAT_LMR_CONTEXT lmr_context)
{
	const struct dat12_key *key;
	DAT_LMR_HANDLE lmr_handle;

	pthread_mutex_lock(&dat12_keys_lock);
	key = *dat12_keys_bucket(lmr_context);
	while (key && (key->ia_handle != ia_handle || key->lmr_context != lmr_context))
		key = key->next;
	lmr_handle = key ? key->lmr_handle : DAT_HANDLE_NULL;
	pthread_mutex_unlock(&dat12_keys_lock);
	return lmr_handle;
}

static __inline__ void dat12_keys_unlink(struct dat12_key **link)
{
	struct dat12_key *key = *link;

	*link = key->next;
	__builtin_free(key);
}

static __inline__ void dat12_keys_remove(DAT_LMR_HANDLE lmr_handle, DAT_LMR_CONTEXT lmr_context)
{
	struct dat12_key **link = dat12_keys_bucket(lmr_context);
	struct dat12_key **oldest = NULL;

	pthread_mutex_lock(&dat12_keys_lock);
	/* Another thread's new region may have the same handle and key already. */
	for (; *link; link = &(*link)->next)
		if ((*link)->lmr_handle == lmr_handle && (*link)->lmr_context == lmr_context)
			oldest = link;
	if (oldest)
		dat12_keys_unlink(oldest);
	pthread_mutex_unlock(&dat12_keys_lock);
}

static __inline__ void dat12_keys_remove_adapter(DAT_IA_HANDLE ia_handle)
{
	size_t i;

	pthread_mutex_lock(&dat12_keys_lock);
	for (i = 0; i < DAT12_KEY_BUCKETS; i++) {
		struct dat12_key **link = &dat12_keys[i];

		while (*link) {
			if ((*link)->ia_handle == ia_handle)
				dat12_keys_unlink(link);
			else
				link = &(*link)->next;
		}
	}
	pthread_mutex_unlock(&dat12_keys_lock);
}

#endif
