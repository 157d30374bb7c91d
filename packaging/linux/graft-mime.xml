<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tflite">
    <comment>LiteRT model</comment>
    <magic><match type="string" offset="4" value="TFL3"/></magic>
    <glob pattern="*.tflite"/>
  </mime-type>
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
  <!-- Other protocol buffers have these extensions too, so any other claim to them wins. -->
  <mime-type type="application/x-tensorflow-graph">
    <comment>Frozen TensorFlow graph</comment>
    <glob pattern="*.pb" weight="30"/>
  </mime-type>
  <mime-type type="application/x-tensorflow-graph-text">
    <comment>Frozen TensorFlow graph as text</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.pbtxt" weight="30"/>
  </mime-type>
</mime-info>
