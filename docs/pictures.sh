#!/bin/bash
# Makes board.png and page.png from the frozen ledger. Needs git-handoff on the PATH, tmux and chromium.
set -euo pipefail
docs=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT && cd "$scratch"
git init -q --object-format=sha1 && git fetch -q "$docs/../fixtures/format-1.bundle" 'refs/handoff/*:refs/handoff/*'
sandbox=() && [ "$(id -u)" != 0 ] || sandbox=(--no-sandbox)
shoot() {
	chromium --headless --disable-gpu --no-first-run --disable-background-networking --hide-scrollbars "${sandbox[@]}" \
		--user-data-dir="$scratch/profile" --window-size="$2" --screenshot="$docs/$1.png" "file://$scratch/$1.html" 2>/dev/null
}

git handoff render -o page.html && shoot page 900,1500

board() { tmux -S "$scratch/tmux" -u "$@"; }
board new-session -d -x 136 -y 26 'env -u NO_COLOR HANDOFF_NOW=2026-11-05T15:30:00Z git handoff board'
sleep 1 && board send-keys 2 j Enter && sleep 1
# Each escape sequence changes some attributes, which become the classes of the next span.
board capture-pane -e -p | awk -v RS='\033\\[' '
	BEGIN {
		print "<meta charset=utf-8><style>body{background:#11151c;color:#d8dee9}pre{font:14px/1.2 DejaVu Sans Mono,monospace}"
		print ".b{font-weight:bold}.d{opacity:.6}.r{background:#d8dee9;color:#11151c}.c1{color:#f47067}.c2{color:#6bc46d}"
		print ".c3{color:#daaa3f}.c5{color:#dcbdfb}.c6{color:#56d4dd}</style><pre>"
	}
	NR > 1 {
		end = index($0, "m"); count = split(substr($0, 1, end - 1), codes, ";"); $0 = substr($0, end + 1)
		for (n = 1; n <= count; n++) {
			code = codes[n]
			if (code == 0) weight = reverse = colour = ""
			if (code == 1) weight = "b"; if (code == 2) weight = "d"; if (code == 7) reverse = "r"
			if (code == 38) { n += 2; colour = "c" codes[n] } else if (code >= 30 && code <= 39) colour = "c" code - 30
		}
	}
	{ gsub(/&/, "\\&amp;"); gsub(/</, "\\&lt;"); printf "<span class=\"%s %s %s\">%s</span>", weight, reverse, colour, $0 }
' >board.html
board kill-server && shoot board 1170,470
