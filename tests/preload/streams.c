/* SPDX-License-Identifier: MIT */
/* Says which standard streams are open in its exit status, and so needs none of them. */
#include <fcntl.h>

int main(void)
{
	int open_streams = 0;

	for (int fd = 0; fd < 3; fd++)
		open_streams |= (fcntl(fd, F_GETFD) >= 0) << fd;
	return open_streams;
}
