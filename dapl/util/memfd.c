#include "dapl/util/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/fork_guard.h"

static void *map(int fd, size_t offset, size_t size, bool is_writable)
{
	void *memory = mmap(NULL, size, PROT_READ | (is_writable ? PROT_WRITE : 0),
			    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, (off_t)offset);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTFORK);
	madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

static bool cannot_shrink(int fd)
{
	const int seals = fcntl(fd, F_GET_SEALS);

	return seals >= 0 && (seals & F_SEAL_SHRINK);
}

int memfd_open(const char *name)
{
	NO_FORK;
	const int fd = close_on_fork_adopt(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));

	if (fd >= 0)
		fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK);
	return fd;
}

void *memfd_grow(int fd, size_t former_size, size_t added)
{
	struct rlimit limit;

	/* A program that closes all its descriptors may have opened a file of its own under this number. */
	if (!cannot_shrink(fd)) {
		errno = EBADF;
		return NULL;
	}
	/* Going past the limit would raise SIGXFSZ. */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < former_size + added) {
		errno = EFBIG;
		return NULL;
	}
	return ftruncate(fd, (off_t)(former_size + added)) == 0 ? map(fd, former_size, added, true) : NULL;
}

void *memfd_map_new(size_t size, int *fd)
{
	*fd = memfd_open("dapl-soft");

	void *memory = *fd >= 0 ? memfd_grow(*fd, 0, size) : NULL;

	if (memory)
		fcntl(*fd, F_ADD_SEALS, F_SEAL_GROW);
	else
		close_on_fork_close(fd);
	return memory;
}

void *private_map_new(size_t size)
{
	void *memory = map(-1, 0, size, true);

	if (!memory)
		explain_failure("map memory");
	return memory;
}

static void *map_whole(int fd, size_t size, bool is_writable)
{
	struct stat status;

	if (!cannot_shrink(fd) || fstat(fd, &status) != 0 || status.st_size != (off_t)size) {
		errno = EPROTO;
		return NULL;
	}
	return map(fd, 0, size, is_writable);
}

void *memfd_map(int fd, size_t size)
{
	return map_whole(fd, size, true);
}

void *memfd_map_read_only(int fd, size_t size)
{
	return map_whole(fd, size, false);
}

void memfd_unmap(const void *memory, size_t size)
{
	if (memory)
		munmap((void *)memory, size);
}
