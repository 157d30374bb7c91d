#!/usr/bin/env bash
# Does the main job with the Graft under a prefix, in a folder of its own. With a second prefix, which holds the CMake
# package, it also builds and runs the example against that.
set -euo pipefail

bin=$1/bin
example=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../examples/own_rule" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
unset GRAFT_LITERT DISPLAY WAYLAND_DISPLAY

float='attr { key: "T" value { type: DT_FLOAT } }'
number() {
    echo "node { name: '$1' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } }
                 attr { key: 'value' value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: $2 } } } }"
}
# HARD_SWISH, spelled out.
cat >model.pbtxt <<EOF
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: 1 } dim { size: 8 } } } } }
$(number three 3) $(number zero 0) $(number six 6)
node { name: "shifted" op: "AddV2" input: "x" input: "three" $float }
node { name: "low" op: "Maximum" input: "shifted" input: "zero" $float }
node { name: "gate" op: "Minimum" input: "low" input: "six" $float }
node { name: "product" op: "Mul" input: "x" input: "gate" $float }
node { name: "y" op: "RealDiv" input: "product" input: "six" $float }
EOF

expect() {
    local wanted=$1 output
    shift
    output=$("$@")
    [[ $output == *"$wanted"* ]] || {
        echo "'$*' did not print '$wanted', but: $output" >&2
        exit 1
    }
}

"$bin/graft-cli" convert model.pbtxt -o plain.tflite
expect "Whole model: passed" "$bin/graft-cli" optimize plain.tflite -o model.tflite
"$bin/graft-cli" render model.tflite -o model.svg
expect HARD_SWISH cat model.svg
XDG_CONFIG_HOME=$folder "$bin/graft" model.tflite --screenshot window.png
[[ -s window.png ]]

if (($# > 1)); then
    cmake -S "$example" -B example -G Ninja -DCMAKE_PREFIX_PATH="$2" >/dev/null
    cmake --build example
    expect "Replaced: 1" example/own-rule model.tflite own.tflite
    expect RELU "$bin/graft-cli" info own.tflite
fi
