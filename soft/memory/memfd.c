#include "soft/memory/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dapl/util/close_on_fork.h"
#include "dapl/util/fd.h"

static void *map(int fd, size_t size)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTFORK);
	madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

/* Going past the limit would raise SIGXFSZ. */
static bool set_size(int fd, size_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
		errno = EFBIG;
		return false;
	}
	return ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0;
}

void *memfd_map_new(size_t size, int *fd)
{
	*fd = fd_above_stdio(memfd_create("dapl-soft", MFD_CLOEXEC | MFD_ALLOW_SEALING));
	if (*fd < 0)
		return NULL;
	close_on_fork_add(*fd);

	void *memory = set_size(*fd, size) ? map(*fd, size) : NULL;

	if (!memory)
		memfd_close(fd);
	return memory;
}

void *private_map_new(size_t size)
{
	return map(-1, size);
}

void *memfd_map(int fd, size_t size)
{
	const int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 || status.st_size != (off_t)size) {
		errno = EPROTO;
		return NULL;
	}
	return map(fd, size);
}

void memfd_unmap(const void *memory, size_t size)
{
	if (memory)
		munmap((void *)memory, size);
}

void memfd_close(int *fd)
{
	if (*fd < 0)
		return;
	close_on_fork_remove(*fd);
	close(*fd);
	*fd = -1;
}
