#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>

int file_open_parent(const char *path, int flags)
{
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", path);
	path_cut_name(above);
	return file_open_direct(AT_FDCWD, above, flags | O_DIRECTORY);
}
