#include "dat/library.h"

#include "dapl/util/fork_guard.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static LIST_HEAD(, library) libraries;

/* DAPL's providers call the registry without naming it as a dependency, so RTLD_LOCAL would hide it from them. */
static void make_registry_global(void)
{
	static atomic_bool is_global;
	Dl_info self;
	if (!is_global && dladdr(&is_global, &self))
		is_global = dlopen(self.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD) != NULL;
}

/* Only the loader's message tells a missing file from a missing dependency: it begins with what was not found. */
static bool says_absent(const char *message, const char *file)
{
	size_t length = strlen(file);
	return strncmp(message, file, length) == 0 && message[length] == ':' && strstr(message, strerror(ENOENT));
}

static void *open_file(const char *file, int scope)
{
	NO_FORK;
	make_registry_global();
	return dlopen(file, RTLD_NOW | scope);
}

static void close_file(void *handle)
{
	NO_FORK;
	dlclose(handle);
}

static bool is_never_unmapped(void *handle)
{
	const struct link_map *map;
	if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0)
		return false;
	for (const ElfW(Dyn) *tag = map->l_ld; tag->d_tag != DT_NULL; tag++)
		if (tag->d_tag == DT_FLAGS_1)
			return tag->d_un.d_val & DF_1_NODELETE;
	return false;
}

static struct library *describe(void *handle, const char *file)
{
	/*
	 * A fork that waited for the load must finish before the provider's init, whose fork handlers it would not run.
	 */
	NO_FORK;
	struct library *library = malloc(sizeof(*library) + strlen(file) + 1);
	if (!library)
		return NULL;
	*library = (struct library){
		.init = (DAT_PROVIDER_INIT_FUNC)dlsym(handle, DAT_PROVIDER_INIT_FUNC_STR),
		.fini = (DAT_PROVIDER_FINI_FUNC)dlsym(handle, DAT_PROVIDER_FINI_FUNC_STR),
		.has_unlocked_list = dlsym(handle, "dapl_extensions") && !dlsym(handle, "dats_get_ia_handle"),
		.handle = handle,
		/* A library that is never unmapped keeps one user for good, so later opens need not call dlopen. */
		.users = is_never_unmapped(handle) ? 2 : 1,
	};
	memcpy(library->file, file, strlen(file) + 1);
	return library;
}

/* Adds a user to the library that is loaded under that name or handle. The caller has locked the tables. */
static struct library *share(const char *file, const void *handle)
{
	struct library *library = LIST_FIRST(&libraries);
	while (library && library->handle != handle && strcmp(library->file, file) != 0)
		library = LIST_NEXT(library, link);
	if (library)
		library->users++;
	return library;
}

/* Lists the library, unless another thread has loaded the same file meanwhile. Returns the one to use. */
static struct library *publish(struct library *made)
{
	lock_tables();
	struct library *earlier = share(made->file, made->handle);
	if (!earlier)
		LIST_INSERT_HEAD(&libraries, made, link);
	unlock_tables();
	if (!earlier)
		return made;
	close_file(made->handle);
	free(made);
	return earlier;
}

enum library_result library_load(const char *file, int scope, struct library **library, const char **cause)
{
	lock_tables();
	*library = share(file, NULL);
	unlock_tables();
	if (*library)
		return LIBRARY_LOADED;

	void *handle = open_file(file, scope);
	if (!handle) {
		*cause = dlerror();
		return says_absent(*cause, file) ? LIBRARY_ABSENT : LIBRARY_UNUSABLE;
	}
	struct library *made = describe(handle, file);
	if (made && made->init) {
		*library = publish(made);
		return LIBRARY_LOADED;
	}
	*cause = made ? "it is not a DAT provider, as it has no " DAT_PROVIDER_INIT_FUNC_STR : strerror(ENOMEM);
	close_file(handle);
	free(made);
	return LIBRARY_UNUSABLE;
}

void library_unload(struct library *library)
{
	lock_tables();
	const bool is_last = --library->users == 0;
	if (is_last)
		LIST_REMOVE(library, link);
	unlock_tables();
	if (!is_last)
		return;
	close_file(library->handle);
	free(library);
}

/*
 * An open may need the loader's lock, which the waiting thread holds if it is in a constructor. So after a second that
 * thread goes ahead, as it would at once under DAPL 2.1.10's registry.
 */
bool library_guard_list(struct library *library)
{
	return library->has_unlocked_list && recursive_lock_acquire_within(&library->list_lock, 1);
}

void library_unguard_list(struct library *library, bool is_guarded)
{
	if (is_guarded)
		recursive_lock_release(&library->list_lock);
}
