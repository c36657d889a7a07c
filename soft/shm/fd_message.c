#include "soft/shm/fd_message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dapl/util/fd.h"

union passed_fds {
	struct cmsghdr header;
	char room[CMSG_SPACE(MOST_FDS_IN_MESSAGE * sizeof(int))];
};

bool fd_message_send(int socket, const void *bytes, size_t size, const int *fds, size_t fd_count)
{
	union passed_fds control = { .room = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)bytes, size }, .msg_iovlen = 1 };

	if (fd_count) {
		control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), fds, fd_count * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
	}
	errno = EMSGSIZE; /* for a part of the message */
	return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)size;
}

static void keep_fds(int fds[MOST_FDS_IN_MESSAGE], const struct cmsghdr *header)
{
	if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
		return;
	for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= header->cmsg_len; i++) {
		int fd;

		memcpy(&fd, CMSG_DATA(header) + i * sizeof(fd), sizeof(fd));
		if (i < MOST_FDS_IN_MESSAGE && fds[i] < 0)
			fds[i] = fd_above_stdio(fd);
		else
			close(fd);
	}
}

ssize_t fd_message_receive(int socket, void *bytes, size_t size, int fds[MOST_FDS_IN_MESSAGE], bool *has_lost_fds)
{
	union passed_fds control;
	struct msghdr message = { .msg_iov = &(struct iovec){ bytes, size },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	const ssize_t count = recvmsg(socket, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);

	if (count > 0) {
		keep_fds(fds, CMSG_FIRSTHDR(&message));
		*has_lost_fds |= (message.msg_flags & MSG_CTRUNC) != 0;
	}
	return count;
}
