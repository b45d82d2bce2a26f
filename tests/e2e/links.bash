# For the tests of hard links.
# shellcheck shell=bash

is_alone() {
	[[ $(stat -c %h "$1") == 1 ]]
}

# Whether Warden would hear of a link to each FILE.
has_link_marks() {
	local file
	for file; do
		grep -qs "^fanotify ino:$(printf %x "$(stat -c %i "$file")") .* mask:[0-9a-f]*404 " \
			/proc/[0-9]*/fdinfo/* || return
	done
}
