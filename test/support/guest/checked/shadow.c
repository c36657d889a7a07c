#include "test/support/guest/checked/shadow.h"

#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_flag is_locked = ATOMIC_FLAG_INIT;
static void *tree;

/* It never sleeps, since tests count a thread's sleeps. */
void lock_shadows(void)
{
	while (atomic_flag_test_and_set(&is_locked))
		sched_yield();
}

void unlock_shadows(void)
{
	atomic_flag_clear(&is_locked);
}

__attribute__((constructor)) static void survive_forks(void)
{
	pthread_atfork(lock_shadows, unlock_shadows, unlock_shadows);
}

static int compare(const void *left, const void *right)
{
	const struct shadow *a = left, *b = right;

	if (a->owner != b->owner)
		return (uintptr_t)a->owner < (uintptr_t)b->owner ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

struct shadow *find_shadow(const void *owner, uint32_t number)
{
	struct shadow **node = tfind(&(struct shadow){ .owner = owner, .number = number }, &tree, compare);

	return node ? *node : NULL;
}

struct shadow *shadow_of(const void *owner, uint32_t number)
{
	lock_shadows();
	struct shadow *shadow = find_shadow(owner, number);
	unlock_shadows();
	return shadow;
}

struct shadow *add_shadow(struct shadow key, size_t size)
{
	struct shadow *shadow = calloc(1, size);

	if (!shadow)
		abort();
	*shadow = key;
	lock_shadows();
	struct shadow **node = tsearch(shadow, &tree, compare);

	if (!node)
		abort();
	/* Another thread may have destroyed an object with this key, and not yet freed its shadow. */
	*node = shadow;
	unlock_shadows();
	return shadow;
}

void free_shadow(struct shadow *shadow)
{
	if (!shadow)
		return;
	lock_shadows();
	if (find_shadow(shadow->owner, shadow->number) == shadow)
		tdelete(shadow, &tree, compare);
	unlock_shadows();
	free(shadow);
}
