#include "core/graph/new_op.h"

#include "core/graph/error.h"
#include "core/graph/stored_numbers.h"

namespace graft {

Value constantLike(const Value& like, const Literal& literal, std::string name)
{
    if (literal.numbers.empty())
        fail("a constant cannot be empty");
    Value constant{.name = std::move(name), .type = {like.type.dtype, literal.shape}};
    if (like.quantization.scales.size() == 1 && !isFloat(like.type.dtype))
        constant.quantization = {like.quantization.scales, {like.quantization.zeroPoint()}};
    constant.data = storedExactly({DType::Float64, literal.shape, Buffer::of(literal.numbers)}, constant);
    return constant;
}

} // namespace graft
