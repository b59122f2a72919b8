#autoload

# Git ships a completion for zsh of its own, which Homebrew installs in place of zsh's. That calls
# this function for `git handoff`, as it would in bash.
emulate -L zsh
setopt $_comp_options
CURRENT=$((cword + 1))
_git-handoff
_ret=0
