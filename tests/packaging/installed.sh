#!/usr/bin/env bash
# Does the main job with the Graft under a prefix, in a folder of its own. With a second prefix, which holds the CMake
# package, it also builds and runs the example against that.
set -euo pipefail

bin=$1/bin
example=$(realpath --canonicalize-missing "$(dirname "${BASH_SOURCE[0]}")/../../examples/own_rule")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
unset GRAFT_LITERT GRAFT_ONNXRUNTIME DISPLAY WAYLAND_DISPLAY

# Nothing may load a library from the folder that it runs in.
echo 'not a library' >libfmt.so.9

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
# y = Relu(x) in opset 13, field by field.
printf '\x08\x08\x42\x02\x10\x0d\x3a\x27\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu\x12\x01g' >model.onnx
printf '\x5a\x0f\x0a\x01x\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x04\x62\x03\x0a\x01y' >>model.onnx
expect "Whole model: passed" "$bin/graft-cli" optimize model.onnx -o converted.tflite
[[ -f $1/CMakeCache.txt ]] ||
    expect optimize cat "$1/share/man/man1/graft-cli.1" "$1/share/bash-completion/completions/graft-cli"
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
