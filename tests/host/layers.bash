# Keeps the packages that private hosts need in overlay layers, so the machine gets none of them.
#
# $CACHE/STATE/N/ holds the Nth layer (root/) and what it added (entries). A finished layer never
# changes, so adding one does not disturb a running host. STATE is a digest of the machine's own
# packages and accounts: the layers shadow those files, and go stale when they change.
# shellcheck shell=bash

# Points WARDEN_HOST_LAYERS at the finished layers, newest first, as overlayfs takes them.
layers_select() {
	local n
	export WARDEN_HOST_LAYERS=
	for ((n = 1; ; n++)); do
		[[ -d $layers/$n ]] || break
		WARDEN_HOST_LAYERS=$layers/$n/root:$WARDEN_HOST_LAYERS
	done
	next_layer=$layers/$n
}

# layers_missing KIND LIST...: prints the entries that no layer has yet.
layers_missing() {
	list_entries "${@:2}" | grep -vxFf <(cat "$layers"/[0-9]*/"$1" 2>/dev/null) || true
}

# layers_add KIND LIST...: installs what is missing into a new layer. KIND is deb, npm, conda or vm.
layers_add() (
	[[ $(layers_missing "$@") ]] || return 0
	exec 8>"$layers/lock"
	flock -n 8 || { say "Waiting for another run to install packages..." && flock 8; }
	mapfile -t missing < <(layers_missing "$@")
	((${#missing[@]})) || return 0

	if [[ $1 == vm ]]; then
		say "Building the virtual machine's image in $CACHE..."
	else
		say "Installing ${#missing[@]} $1 packages into $CACHE; the machine itself gets none..."
	fi
	layers_select
	rm -rf "$layers/new" && mkdir "$layers/new" &&
		quietly "$CHECKOUT/tests/host/enter" --layer "$layers/new" \
			"$SOURCE/tests/host/install-packages" "$1" "${missing[@]}" </dev/null &&
		printf '%s\n' "${missing[@]}" >"$layers/new/$1" &&
		mv "$layers/new" "$next_layer"
)

# Deletes the layers that no run is using.
layers_prune() {
	local mark
	for mark in "$CACHE"/*/in-use; do
		[[ ! -f $mark ]] || flock -n "$mark" rm -rf --one-file-system "${mark%/in-use}" || true
	done
}

# Deletes the other releases' root file systems that no run is using.
layers_prune_releases() {
	local mark
	for mark in "$CACHE"/*/busy; do
		[[ ! -f $mark ]] || flock -n "$mark" rm -rf --one-file-system "${mark%/busy}" || true
	done
}

# Opens the layers for the machine's present state. Descriptor 9 marks them as in use until this
# process and its hosts have ended.
layers_open() {
	local state
	state=$(cat /var/lib/dpkg/status /etc/passwd /etc/group | sha256sum)
	layers=$CACHE/${state::12}
	# The layers hold setuid programs that get no updates, so only root may reach them.
	install -d -m 700 "$CACHE"
	{
		flock 8
		mkdir -p "$layers"
		exec 9>"$layers/in-use"
		flock -s 9
		layers_prune
	} 8>"$CACHE/lock"
}

# layers_prepare demo|vm|all: makes sure that the hosts started from here on have those packages.
layers_prepare() {
	local lists=$CHECKOUT/tests/host
	layers_open
	if [[ $1 == demo ]]; then
		layers_add deb "$lists"/packages/{build,demo}.txt || die "cannot install packages"
	elif [[ $1 == vm ]]; then
		layers_add deb "$lists"/packages/{build,demo,package,vm}.txt || die "cannot install packages"
	else
		layers_add deb "$lists"/packages/*.txt || die "cannot install packages"
		layers_add npm "$lists"/npm/*.txt ||
			say "No npm packages: the tests that need them will be skipped."
		! command -v micromamba >/dev/null || layers_add conda "$lists"/conda/*.txt ||
			say "No conda packages: the tests that need them will be skipped."
	fi
	layers_select
}

# Adds the virtual machine's image, after layers_prepare.
layers_prepare_vm() {
	vm_supported || return 0
	vm_image >"$layers/image.$$"
	layers_add vm "$layers/image.$$" || say "Cannot build the virtual machine's image."
	rm "$layers/image.$$"
	layers_select
}

# The same as layers_prepare, for the cross build. Its layers are a stack of their own, so that no
# other host gets a second architecture.
layers_prepare_cross() {
	local lists=$CHECKOUT/tests/host/packages
	layers_open
	layers+=/$CROSS
	mkdir -p "$layers"
	{
		list_entries "$lists"/{build,demo,package,vm}.txt |
			sed -E "s/^lib\S+-dev/&:$CROSS/; s/^qemu-system-x86/qemu-system-arm/"
		echo "crossbuild-essential-$CROSS"
	} >"$layers/list.$$"
	layers_add deb "$layers/list.$$" || die "cannot install packages"
	rm "$layers/list.$$"
	layers_select
}
