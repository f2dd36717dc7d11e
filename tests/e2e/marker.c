/* SPDX-License-Identifier: MIT */
/* Marks a phase for each argument, and opens the device in it. Also compiled as C++. */
#include <fcntl.h>
#include <unistd.h>

#include <kfdtrace/marker.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		errno = EDOM;
		kfdtrace_phase(argv[i]);
		if (errno != EDOM)
			return 1;
		close(open("/dev/kfd", O_RDWR));
	}
	kfdtrace_phase_end();
	close(open("/dev/kfd", O_RDWR));
	return 0;
}
