#include "dapl/util/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dapl/util/close_on_fork.h"
#include "dapl/util/fd.h"

static void *map(int fd, size_t offset, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd,
			    (off_t)offset);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTFORK);
	madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

int memfd_open(const char *name)
{
	const int fd = fd_above_stdio(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));

	if (fd >= 0) {
		close_on_fork_add(fd);
		fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK);
	}
	return fd;
}

void *memfd_grow(int fd, size_t former_size, size_t added)
{
	struct rlimit limit;

	/* Going past the limit would raise SIGXFSZ. */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < former_size + added) {
		errno = EFBIG;
		return NULL;
	}
	return ftruncate(fd, (off_t)(former_size + added)) == 0 ? map(fd, former_size, added) : NULL;
}

void *memfd_map_new(size_t size, int *fd)
{
	*fd = memfd_open("dapl-soft");

	void *memory = *fd >= 0 ? memfd_grow(*fd, 0, size) : NULL;

	if (memory)
		fcntl(*fd, F_ADD_SEALS, F_SEAL_GROW);
	else
		memfd_close(fd);
	return memory;
}

void *private_map_new(size_t size)
{
	return map(-1, 0, size);
}

void *memfd_map(int fd, size_t size)
{
	const int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 || status.st_size != (off_t)size) {
		errno = EPROTO;
		return NULL;
	}
	return map(fd, 0, size);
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
