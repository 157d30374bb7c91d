#pragma once

namespace graft {

/// For a process that goes through batches of tensors, whose buffers take longer to get from the system than to fill.
/// Its heap keeps what is freed, and asks for huge pages.
void prepareHeapForTensors();

} // namespace graft
