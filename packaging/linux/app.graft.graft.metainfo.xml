<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.graft.graft</id>
  <name>Graft</name>
  <summary>Edit neural-network graphs</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>Apache-2.0</project_license>
  <description>
    <p>
      Graft draws a LiteRT or ONNX model or a frozen TensorFlow graph, and highlights what can be rewritten. Each rewrite, edit
      or quantization is a step with a diff, an undo and a check on the real runtime.
    </p>
  </description>
  <launchable type="desktop-id">graft.desktop</launchable>
  <provides>
    <binary>graft</binary>
    <binary>graft-cli</binary>
    <mediatype>application/x-tflite</mediatype>
    <mediatype>application/x-tensorflow-graph</mediatype>
    <mediatype>application/x-tensorflow-graph-text</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
