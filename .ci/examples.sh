#!/usr/bin/env bash
# Builds each example outside the checkout, and checks that exactly what is stale is rebuilt.
# `glisa` must be on PATH.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
# Make, Ninja and Cargo must all survive these in the name of an include.
awkward='an $include #1.glsl'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$checkout"/examples/{cargo,make,cmake} "$work"

# rebuilds WHAT PATTERN COMMAND...: of the shader names that match PATTERN, the command's output has exactly WHAT.
rebuilds() {
    local expected=$1 pattern=$2 found
    "${@:3}" >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
    found=$({ grep -oE "$pattern" "$work/log" || true; } | sort -u | xargs)
    [ "$found" = "$expected" ] || { cat "$work/log"; echo "$*: rebuilt '$found'" >&2; exit 1; }
}

# incremental INCLUDE FIRST AFTER PATTERN COMMAND...: what is built at first, and after the include is touched.
incremental() {
    local include=$1 first=$2 after=$3
    rebuilds "$first" "${@:4}"
    rebuilds "" "${@:4}"
    sleep 1
    touch "$include"
    rebuilds "$after" "${@:4}"
    rebuilds "" "${@:4}"
}

headers='(fill.frag|clear.comp).h'
both='clear.comp.h fill.frag.h'
palette=$work/make/shaders/palette.glsl
for generator in 'Unix Makefiles' Ninja; do
    cmake -S "$work/cmake" -B "$work/$generator" -G "$generator" >/dev/null
    incremental "$palette" "$both" fill.frag.h "$headers" cmake --build "$work/$generator"
    "$work/$generator/main"
done

mv "$palette" "$work/make/shaders/$awkward"
sed -i "s/palette.glsl/$awkward/" "$work/make/shaders/fill.frag"
rm -r "$work/make/build" 2>/dev/null || true
incremental "$work/make/shaders/$awkward" "$both" fill.frag.h "$headers" make -C "$work/make"
"$work/make/build/main"
printf 'rule glisa\n command = glisa -MD $in -o $out\n depfile = $out.d\nbuild fill.elf: glisa shaders/fill.frag\n' \
    >"$work/make/build.ninja"
incremental "$work/make/shaders/$awkward" fill.elf fill.elf fill.elf ninja -C "$work/make"

glisa -w --emit c "$checkout/tests/shaders/awkward-names.frag" -o "$work/a.h"
glisa --emit c --prefix '3 "d"' --link "$checkout"/shaders/lit.{vert,frag} -o "$work/b.h"
printf '#include "%s.h"\n' a b a >"$work/headers.c"
strict=(-ffreestanding -Wall -Wextra -Wpedantic -Wunused-const-variable=2 -Werror -c "$work/headers.c" -o "$work/headers.o")
cc -std=c11 "${strict[@]}"
c++ -std=c++11 -x c++ "${strict[@]}"

cd "$work/cargo"
sed -i "s|\"../..\"|\"$checkout\"|" Cargo.toml
cp "$checkout/Cargo.lock" .
mv shaders/index.glsl "shaders/$awkward"
sed -i "s/index.glsl/$awkward/" shaders/scale.comp
export CARGO_TARGET_DIR=$checkout/target/example CARGO_PROFILE_DEV_DEBUG=false
compiling='Compiling glisa-example'
incremental "shaders/$awkward" "$compiling" "$compiling" "$compiling" cargo build
if cargo tree --edges no-dev --prefix none | grep -E '^(clap|cc|png) '; then
    echo "a build script pulls in more than it needs" >&2
    exit 1
fi
cargo test --test launch
