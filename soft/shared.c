#include "soft/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dapl/util/parent_only.h"

static void *map(int fd, size_t size, bool writable)
{
	void *memory = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, 0);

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

void *shared_create(size_t size, int *fd)
{
	*fd = memfd_create("dapl-soft", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0)
		return NULL;
	parent_only_add(*fd);

	void *memory = set_size(*fd, size) ? map(*fd, size, true) : NULL;

	if (!memory)
		shared_close(fd);
	return memory;
}

/* Headers older than Linux 5.1 lack it. */
#ifndef F_SEAL_FUTURE_WRITE
#define F_SEAL_FUTURE_WRITE 0x10
#endif

/* A kernel without that seal can still give a descriptor for reading, which only the file's owner could open anew. */
bool shared_forbid_writers(int fd)
{
	char path[32];

	if (fcntl(fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE) == 0)
		return true;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	const int reader = fchmod(fd, S_IRUSR) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (reader < 0)
		return false;

	const bool is_replaced = dup3(reader, fd, O_CLOEXEC) == fd;

	close(reader);
	return is_replaced;
}

void *shared_map(int fd, size_t size, bool writable)
{
	const int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 || status.st_size != (off_t)size)
		return NULL;
	return map(fd, size, writable);
}

void shared_unmap(const void *memory, size_t size)
{
	if (memory)
		munmap((void *)memory, size);
}

void shared_close(int *fd)
{
	if (*fd < 0)
		return;
	parent_only_remove(*fd);
	close(*fd);
	*fd = -1;
}
