# Completion for git-handoff. Fish's completion for git passes `git handoff` on to this.
complete -c git-handoff -f -a '(git-handoff setup completions fish --line=(commandline -cp | string collect) 2>/dev/null)'
