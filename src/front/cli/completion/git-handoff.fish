# Completion for git-handoff.
complete -c git-handoff -f -a '(git-handoff setup completions fish --line=(commandline -cp | string collect) 2>/dev/null)'
