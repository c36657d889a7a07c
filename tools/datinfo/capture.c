#include "tools/datinfo/capture.h"

#include "tools/datinfo/entry.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void point_streams_at(int output, int error)
{
	fflush(stdout);
	dup2(output, STDOUT_FILENO);
	dup2(error, STDERR_FILENO);
}

struct capture capture_begin(void)
{
	int file = memfd_create("messages", MFD_CLOEXEC);
	struct capture capture = {
		.caught = file < 0 ? NULL : fdopen(file, "r"),
		.output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
		.error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0),
	};
	if (!capture.caught || capture.output < 0 || capture.error < 0)
		err(EXIT_FAILURE, "cannot catch the providers' messages");
	point_streams_at(file, file);
	return capture;
}

static const char *without_sender(const char *line)
{
	const char *colon = strstr(line, ": ");
	bool is_ours = strncmp(line, "dapl[", strlen("dapl[")) == 0 || strncmp(line, "libdat2", strlen("libdat2")) == 0;
	return is_ours && colon ? colon + 2 : line;
}

char *capture_end(const struct capture *capture, bool pass_on)
{
	point_streams_at(capture->output, capture->error);
	close(capture->output);
	close(capture->error);
	pass_on |= getenv("DAT_DBG_TYPE") || getenv("DAPL_DBG_TYPE");

	char *last = text("%s", "");
	char *line = NULL;
	size_t room = 0;
	rewind(capture->caught);
	while (getline(&line, &room, capture->caught) > 0) {
		if (pass_on)
			fputs(line, stderr);
		line[strcspn(line, "\n")] = '\0';
		free(last);
		last = text("%s", without_sender(line));
	}
	free(line);
	fclose(capture->caught);
	return last;
}
