// libFuzzer's way in. GRAFT_FUZZ_FILE names a scratch file, whose extension chooses the reader.

#include "tests/fuzz/exercise.h"

#include <cstdint>
#include <cstdlib>
#include <fstream>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size)
{
    static const char* const file = std::getenv("GRAFT_FUZZ_FILE");
    if (!file)
        std::abort();
    std::ofstream(file, std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(size));
    graft::test::exercise(file);
    return 0;
}
