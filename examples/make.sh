#!/usr/bin/env bash
# Speaks two-languages.txt into two-languages.opus. Needs espeak-ng, sox and ffmpeg.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
voices=(en-us es-419 en-us)
mapfile -t lines <two-languages.txt
for n in "${!lines[@]}"; do
    espeak-ng -v "${voices[n]}" -s 150 -w "$work/$n.wav" "${lines[n]}"
done
sox "$work"/*.wav -t wav - | ffmpeg -v error -y -i - -ar 16000 -b:a 24k -bitexact two-languages.opus
