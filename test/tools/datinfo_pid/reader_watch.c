/* `--watch` on a pseudo-terminal. */
#include "test/support/origin.h"
#include "test/support/process.h"
#include "test/tools/datinfo_pid/look.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>

enum {
	ROWS = 8,
	COLUMNS = 76,
	SEEN_SIZE = 1 << 20,
};

struct watcher {
	struct child *child;
	int keyboard, terminal;
	char *seen;
	size_t size;
};

static struct watcher start_watching(void)
{
	struct watcher watcher = { .seen = scratch(SEEN_SIZE) };
	char command[128];

	require(openpty(&watcher.keyboard, &watcher.terminal, NULL, NULL, &(struct winsize){ ROWS, COLUMNS, 0, 0 }) ==
		0);
	close_at_end(watcher.keyboard);
	close_at_end(watcher.terminal);
	fcntl(watcher.keyboard, F_SETFL, O_NONBLOCK);
	snprintf(command, sizeof(command), "exec \"$0\" --watch --pid %d <&%d >&%d", getpid(), watcher.terminal,
		 watcher.terminal);

	const char *arguments[] = { "/bin/bash", "-c", command, build_path("bin/datinfo"), NULL };

	watcher.child = spawn_program((char *const *)arguments);
	return watcher;
}

static bool has_shown(struct watcher *watcher, const char *words)
{
	const ssize_t size = read(watcher->keyboard, watcher->seen + watcher->size, SEEN_SIZE - 1 - watcher->size);

	watcher->size += size > 0 ? (size_t)size : 0;
	return strstr(watcher->seen, words);
}

static bool has_usual_modes(const struct watcher *watcher)
{
	struct termios modes;

	require(tcgetattr(watcher->terminal, &modes) == 0);
	return (modes.c_lflag & ECHO) && (modes.c_lflag & ICANON);
}

static void expect_terminal_back(struct watcher *watcher)
{
	assert_eventually(has_shown(watcher, "\033[?25h\033[?1049l"));
	expect_clean_exit(watcher->child);
	assert_true(has_usual_modes(watcher));
}

static void assert_fits(const char *seen)
{
	for (const char *at = seen; (at = strstr(at, "\033[")); at += 2) {
		require(strtol(at + 2, NULL, 10) <= ROWS);
		require(at[2] != 'K' || strcspn(at + 3, "\033") <= COLUMNS);
	}
}

TEST(the_busiest_endpoint_comes_first_and_q_quits)
{
	const struct side *client = open_side(), *server = open_listening_side();
	char first_row[64];

	for (int i = 0; i < 2 * ROWS; i++)
		client = sibling_of(client);
	connect_pair(client, server);
	snprintf(first_row, sizeof(first_row), "\033[4;1H\033[K%7d %5d ", getpid(), 2 * ROWS + 1);

	struct watcher watcher = start_watching();

	assert_eventually((post_writes(client, server, 0, 1, NO_FLAGS), expect_success(client->request_evd, 0),
			   has_shown(&watcher, first_row)));
	assert_false(has_usual_modes(&watcher));
	require(write(watcher.keyboard, "q", 1) == 1);
	expect_terminal_back(&watcher);
	assert_fits(watcher.seen);
}

TEST(an_interrupt_gives_the_terminal_back)
{
	struct watcher watcher = start_watching();

	assert_eventually(has_shown(&watcher, "Press q"));
	require(kill(watcher.child->pid, SIGINT) == 0);
	expect_terminal_back(&watcher);
}
