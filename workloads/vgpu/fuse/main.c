/* SPDX-License-Identifier: MIT */
/* kfdtrace-vgpud: starts the FUSE server, mounts it in a new namespace, and becomes COMMAND. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../command.h"
#include "../common.h"
#include "fds.h"
#include "mounts.h"
#include "server.h"

static int open_log(void)
{
	const char *path = getenv(LOG_VARIABLE);

	if (!path || !*path)
		return -1;
	return above_stdio(must(open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666),
				"write to %s", path));
}

/*
 * The server is an orphan in a session of its own, so that the command can neither wait for it nor
 * take it down with its process group. It stays outside the namespace, which it would keep alive.
 * Returns a pipe on which it expects the mount's device number.
 */
static int start_server(int connection)
{
	int log = open_log();
	int ends[2];
	int status = 0;

	must(pipe2(ends, O_CLOEXEC), "make a pipe");

	pid_t child = must(fork(), "start the FUSE server");

	if (!child) {
		dev_t device;

		close(ends[1]);
		setsid();
		if (!must(fork(), "start the FUSE server") &&
		    read(ends[0], &device, sizeof(device)) == sizeof(device))
			serve(connection, device, log);
		_exit(EXIT_SUCCESS);
	}
	waitpid(child, &status, 0);
	if (status)
		exit(OWN_FAILURE);
	close(ends[0]);
	if (log >= 0)
		close(log);
	return ends[1];
}

int main(int argc, char **argv)
{
	if (argc < 2)
		fail(OWN_FAILURE,
		     "this is a part of 'kfdtrace virtual --transport fuse -- COMMAND...'");
	vgpu_start();
	/* Root's capabilities, which eBPF needs, would not count in a new user namespace. */
	if (geteuid())
		enter_user_namespace();

	int connection = above_stdio(must(open("/dev/fuse", O_RDWR | O_CLOEXEC),
					  "open /dev/fuse for the fuse transport"));
	int server = start_server(connection);
	dev_t device = mount_connection(connection);

	/* If the server dies, what follows must fail and not wait for it. */
	close(connection);
	must(write(server, &device, sizeof(device)), "start the FUSE server");
	close(server);
	show_files();
	become_command(argv + 1);
}
