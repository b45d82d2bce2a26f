# The profile gitlab with git and glab; and Git LFS and Go's modules, which come from shared buckets.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers
load services
load profiles

CODE='curl -s -o /dev/null -w "%{http_code} "'
MODULES=https://storage.googleapis.com/proxy-golang-org-prod
S3=https://github-cloud.s3.amazonaws.com

setup_file() {
	setup_host
	start_profile_services
	make_project plain
	warden secret set GITHUB <<<"$GITHUB_KEY"
	warden secret set GITLAB <<<"$GITLAB_KEY"
}

setup() {
	cd /home/plain/project || return
}

teardown() {
	[[ ${BATS_TEST_COMPLETED-} ]] || warden log agent --denied || true
	stop_sandbox
	rm -f /etc/warden.d/{warden-agent,own}.conf /var/log/warden/agent.jsonl
}

nothing_was_refused() {
	run -0 warden log agent --denied
	output_is ''
}

# push_large URL BRANCH, and then fetch_large URL BRANCH: a file in Git LFS, there and back.
push_large() {
	as_agent "git lfs install >/dev/null && cd \$(mktemp -d) && git clone -q $1 . && git lfs track '*.bin' &&
		echo 'data of $2' >large.bin && git add . && git commit -qm large && git push -q origin HEAD:$2"
}

fetch_large() {
	git -C "/srv/git/${1#https://*/}.git" show "$2:large.bin" | grep -q '^oid sha256:'
	[[ $(as_agent "cd \$(mktemp -d) && git clone -q -b $2 $1 . && cat large.bin") == "data of $2" ]]
}

@test "gitlab holds git to the named projects, in a subgroup too" {
	warden use agent gitlab --repo acme/team/app.git
	as_agent 'git clone -q https://gitlab.com/acme/team/app && cd app && git commit -q --allow-empty -m sent &&
		git push -q origin HEAD:one && git push -q https://gitlab.com/acme/team/app.git HEAD:two'
	[[ $(git -C /srv/git/acme/team/app.git show -s --format=%s one two) == sent ]]
	nothing_was_refused
	local try='for name; do git ls-remote https://gitlab.com/acme/$name >/dev/null 2>&1; printf "%s " $?; done'
	run -0 as_agent "set team/app app other.git; $try"
	output_is '0 128 128 '
	# A group is no project, and names none of those in it.
	run -0 as_person plain "GITLAB_TOKEN=$GITLAB_KEY" warden exec --use gitlab --repo acme/team --repo acme/app \
		-- sh -c "$try" - team/app app
	output_is '128 0 '
	local name
	for name in acme gitlab.com/acme/app GitLab.com/acme/app acme/app/-/issues 'acme/team/*' acme//app acme%2Fapp/x; do
		run -1 warden use agent gitlab --repo "$name"
		output_has OWNER/NAME
	done
	run -125 as_person plain GH_TOKEN=x warden exec --use github --repo acme/team/app -- true
	output_has 'a repository of github is named as OWNER/NAME'
}

@test "glab opens a merge request and an issue, reaches no other project and mints nothing" {
	needs glab
	local script='set -ex; cd $(mktemp -d); git clone -q https://gitlab.com/acme/team/app .
		git switch -qc $0; git commit -q --allow-empty -m x; git push -q origin $0
		glab auth status; glab mr create --yes --title $0 --description Done
		glab mr list; glab mr view 1; glab mr note 1 -m Hello; glab ci list
		glab issue create --yes --title Bug --description Found; glab issue list'
	warden use agent gitlab --repo acme/team/app
	run -0 as_agent "sh -c '$script' account </dev/null"
	output_has /acme/team/app/-/merge_requests/1
	nothing_was_refused
	rm -f /home/plain/.local/state/warden/*.jsonl
	run -0 as_person plain "GITLAB_TOKEN=$GITLAB_KEY" warden exec --use gitlab --repo acme/team/app -- sh -c "$script" exec
	[[ $(grep -cE '^acme/team/app merge_requests .*"title":"(account|exec)"' /var/log/posted) == 2 ]]
	run -0 as_person plain warden log --denied
	output_is ''

	local own=projects/acme%2Fteam%2Fapp call
	as_agent "glab api $own/issues"
	for call in projects/{acme%2Fother,acme%2Fteam%2Fapp2,7}/issues projects "-X DELETE $own" "-X PUT $own" \
		$own/{variables,triggers,hooks,secure_files} 'graphql -f query={}' \
		'-X POST '{user/{keys,runners,personal_access_tokens},personal_access_tokens/self/rotate} \
		"-X POST $own/"{access_tokens,deploy_keys,deploy_tokens,triggers,members,remote_mirrors}; do
		run -1 as_agent "glab api $call"
		output_has 'Warden: no route to gitlab.com'
	done
}

@test "Git LFS pushes and fetches through gitlab" {
	warden use agent gitlab --repo acme/team/app
	push_large https://gitlab.com/acme/team/app lab
	fetch_large https://gitlab.com/acme/team/app lab
	nothing_was_refused
	run -0 as_agent "$CODE -d {} https://gitlab.com/acme/other.git/info/lfs/objects/batch
		$CODE -X PUT -d data https://gitlab.com/acme/other.git/gitlab-lfs/objects/1/4"
	output_is '403 403 '
}

@test "Git LFS pushes to GitHub with @github and fetches with the profile alone, and no other bucket opens" {
	warden use agent github --repo acme/app
	own_policy 'network = { allow = [ "@github" ]; };'
	push_large https://github.com/acme/app hub
	grep -q '^POST lfs.github.com/acme/app/objects/.*/verify' "$SERVED"
	nothing_was_refused
	run -0 as_agent "$CODE -X PUT -d data $S3/alambic/media/1; $CODE -X PUT -d data $S3/other/1
		$CODE -X PUT -d data -H 'Host: stranger.s3.amazonaws.com' $S3/alambic/media/1"
	output_is '200 403 403 '
	rm /etc/warden.d/own.conf
	fetch_large https://github.com/acme/app hub
	run -0 as_agent "$CODE -X PUT -d data $S3/alambic/media/1; $CODE -d {} https://github.com/acme/other.git/info/lfs/objects/batch"
	output_is '000 403 '
}

@test "@go follows a large module to Go's bucket, and to no other" {
	needs go
	python3 - <<-'END'
		import zipfile
		with zipfile.ZipFile("/srv/module.zip", "w") as module:
		    module.writestr("example.com/large@v1.0.0/go.mod", "module example.com/large\n")
	END
	local download='cd $(mktemp -d) && GOSUMDB=off GOPATH=$PWD go mod download example.com/large@v1.0.0 &&
		cat pkg/mod/example.com/large@v1.0.0/go.mod'
	run -0 --separate-stderr as_person plain warden exec --allow @go -- sh -c "$download"
	output_is 'module example.com/large'
	own_policy 'network = { allow = [ "@go" ]; };'
	run -0 as_agent "$download"
	output_is 'module example.com/large'
	nothing_was_refused
	run -0 as_agent "$CODE $MODULES/a; $CODE -X PUT -d data $MODULES/a; $CODE $MODULES-2/a
		$CODE --path-as-is $MODULES/../stranger/a; $CODE -H 'Host: stranger.storage.googleapis.com' $MODULES/a
		$CODE ${MODULES/https/http}/a; $CODE https://storage.googleapis.com:8443/stranger/a; true"
	output_is '200 403 403 403 403 403 000 '
	run -125 as_person plain warden exec --allow @go/publish -- true
	output_has 'does not limit uploads'
}

@test "a group's bucket takes nothing from what policy allows, and yields to what it denies" {
	local text codes
	while IFS='|' read -r text codes; do
		echo "$text" >/srv/own.conf
		run -0 as_person plain warden exec --allow @go --config /srv/own.conf -- sh -c \
			"$CODE $MODULES/a; $CODE -X PUT -d data https://storage.googleapis.com/mine/a; true"
		output_is "$codes "
	done <<-'END'
		network = { allow = [ "storage.googleapis.com" ]; };|200 200
		network = { allow = [ "*.googleapis.com" ]; };|200 200
		routes = ( { host = "storage.googleapis.com"; paths = [ "/mine/*" ]; } );|200 200
		network = { deny = [ "storage.googleapis.com" ]; };|000 000
		network = { deny = [ "@go" ]; };|000 000
	END
}
