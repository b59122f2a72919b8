# Completion for `git handoff`, which some versions of fish do not pass on to that for git-handoff.
complete -c git -n '__fish_git_using_command handoff' -f -a '(git-handoff setup completions fish --line=(commandline -cp | string collect) 2>/dev/null)'
