# Shared by bootstrap and the scripts beside this file.
# shellcheck shell=bash disable=SC2034

CHECKOUT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=${WARDEN_HOST_CACHE:-/var/cache/warden-host}
SYSTEM_PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# Where a private host sees the checkout.
SOURCE=/usr/src/warden
# With WARDEN_CROSS=arm64, the build, the package and the virtual machine are for that architecture.
CROSS=${WARDEN_CROSS-}
BUILD=$CHECKOUT/.build${CROSS:+/$CROSS}
MAKE_IMAGE=$CHECKOUT/tests/vm/make-image${CROSS:+-$CROSS}

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "bootstrap: $*"
	exit 1
}

# Prints the entries of the given package lists, sorted, without comments.
list_entries() {
	sed -E 's/#.*//; s/^\s+|\s+$//g; /^$/d' /dev/null "$@" | LC_ALL=C sort -u
}

# Installs Debian dependencies, and uses the network only if one of them is missing.
install_debs() {
	local satisfy=(apt-get satisfy -qq --no-install-recommends --no-remove -o Dpkg::Use-Pty=0)
	export DEBIAN_FRONTEND=noninteractive
	"${satisfy[@]}" --no-download "$@" 2>/dev/null && return
	# One unreachable source fails the update, though the others may have all that is needed.
	apt-get update -qq || true
	"${satisfy[@]}" "$@"
}

# Runs a command and shows its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	say "$output"
	return 1
}

# Copies the sources to the directory $1, for a build that leaves the checkout alone.
copy_checkout() {
	tar -C "$CHECKOUT" --exclude .git --exclude .build -c . |
		tar -C "$1" -x --no-same-owner --no-overwrite-dir
}

# Prints the name of this system's release, such as trixie.
debian_release() {
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# The virtual machine gets the programs that were built here, so it runs this system's release.
vm_supported() {
	[[ $(debian_release) =~ ^(bookworm|trixie)$ && $(dpkg --print-architecture) == amd64 ]]
}

# Prints where a private host has the virtual machine's image.
vm_image() {
	echo "/var/lib/warden-vm/$(sha256sum <"$MAKE_IMAGE" | cut -c -12)"
}
