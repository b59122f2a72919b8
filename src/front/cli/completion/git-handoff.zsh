#compdef git-handoff
#description tasks and handoffs for coding agents, kept in git

# Zsh's completion for git calls this function for `git handoff`, with git's options in opt_args.
_git-handoff() {
	[[ $PREFIX == '~'* ]] && { _files; return }
	local line="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" result=1
	[[ $words[1] == handoff && -n $opt_args[-C] ]] && line="git -C $opt_args[-C] $line"
	local -a found=(${(f)"$(git-handoff setup completions zsh --line="$line" 2>/dev/null)"})
	local -a folders=(${(M)found:#*/}) others=(${found:#*/})
	_describe -t values value others && result=0
	_describe -t directories folder folders -S '' && result=0
	return result
}

if [[ $funcstack[1] == _git-handoff ]]; then
	_git-handoff "$@"
else
	compdef _git-handoff git-handoff
fi
