#!/usr/bin/env bash
# Asks zsh and fish to complete words, with the graft-cli in a folder. manual_test asks bash.
set -euo pipefail
PATH=$1:$PATH
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
cd "$HOME"
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME ZDOTDIR

in_fish() {
    fish -c "graft-cli completion fish | source; complete -C 'graft-cli $1'" | cut -f 1
}

# zsh completes only on a terminal, so it types into a second one.
in_zsh() {
    timeout 30 zsh -f -s "$1" <<'INSIDE'
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell 'eval "$(graft-cli completion zsh)"; graft-cli() { print -r -- "last=${@[-1]}" }'
zpty -w shell "graft-cli $1"$'\t'
zpty -r shell output $'*\nlast=*\n'
print -r -- "${${output##*last=}//[$'\r\n']}"
INSIDE
}

for shell in fish zsh; do
    while IFS='|' read -r typed wanted; do
        completed=$("in_$shell" "$typed" </dev/null)
        [[ $completed == "$wanted" ]] || {
            echo "$shell completed '$typed' to '$completed', not to '$wanted'." >&2
            exit 1
        }
    done <<'CASES'
quan|quantize
quantize model.tflite --min|--min-db
check model.tflite --target mi|micro
optimize model.tflite --rules clamp-to-relu,fold-p|clamp-to-relu,fold-pad
CASES
done
