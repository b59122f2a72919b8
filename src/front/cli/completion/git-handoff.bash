# Completion for git-handoff. Git's own completion calls this function for `git handoff`.
_git_handoff() {
	local word
	COMPREPLY=()
	while IFS= read -r word; do
		COMPREPLY+=("$word")
	done < <(git-handoff setup completions bash --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -F _git_handoff -o default -o nospace git-handoff
