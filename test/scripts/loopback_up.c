/* Brings up the loopback interface of a new network namespace and gives it a second address, without iproute2. */
#include <arpa/inet.h>
#include <err.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

int main(void)
{
	const struct sockaddr_in second = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK + 1) } };
	struct ifreq loopback = { .ifr_name = "lo" }, alias = { .ifr_name = "lo:1" };
	const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || ioctl(fd, SIOCGIFFLAGS, &loopback) != 0)
		err(EXIT_FAILURE, "lo");
	if (loopback.ifr_flags & IFF_UP)
		errx(EXIT_FAILURE, "lo is up already, so this is not a new network namespace");
	loopback.ifr_flags |= IFF_UP;
	memcpy(&alias.ifr_addr, &second, sizeof(second));
	if (ioctl(fd, SIOCSIFFLAGS, &loopback) != 0 || ioctl(fd, SIOCSIFADDR, &alias) != 0)
		err(EXIT_FAILURE, "lo");
	return EXIT_SUCCESS;
}
