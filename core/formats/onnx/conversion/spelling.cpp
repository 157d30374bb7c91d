#include "core/formats/onnx/conversion/spelling.h"

#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/lists.h"

namespace graft::onnx {

using notation::Expression;

Spelling& Spelling::over(Ints axes, bool keepsThem)
{
    m_axes = std::move(axes);
    m_keepsAxes = keepsThem;
    return *this;
}

Spelling& Spelling::with(const std::string& name, ValueId tensor)
{
    m_written[name] = tensor;
    return *this;
}

ValueId Spelling::operator()(std::string_view formula)
{
    return written(notation::parse(formula));
}

double Spelling::attribute(const std::string& name) const
{
    return m_source.node.attributes.real(name, m_source.translation.defaults.real(name));
}

ValueId Spelling::written(const Expression& part)
{
    const std::string text = print(part);
    if (const auto known = m_written.find(text); known != m_written.end())
        return known->second;
    if (part.form == Expression::Form::Op)
        return m_written[text] = opOf(part);
    if (part.form == Expression::Form::Name && part.name.size() == 1)
        return m_source.tensor(static_cast<std::size_t>(part.name.front() - 'a'));
    const DType dtype = m_source.draft.type(written({Expression::Form::Name, "a"})).dtype;
    return m_written[text] =
               scalarOf(m_source.draft, dtype,
                        part.form == Expression::Form::Name ? attribute(part.name) : part.literal.numbers.at(0));
}

ValueId Spelling::opOf(const Expression& part)
{
    static const auto comparisons = wordsOf("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL");
    Draft& draft = m_source.draft;
    Tensors inputs;
    for (const Expression& input : part.inputs)
        inputs.push_back(written(input));
    if (tflite::opInfo(part.name).kind == Kind::Reduce)
        return m_axes.empty() ? inputs.front()
                              : draft.op(part.name, {inputs.front(), draft.ints(m_axes)}, {{"keep_dims", m_keepsAxes}});
    if (part.name == "LEAKY_RELU")
        return attribute("alpha") == 1 ? inputs.front() : draft.op(part.name, inputs, {{"alpha", attribute("alpha")}});
    if (!contains(comparisons, part.name))
        return draft.op(part.name, inputs, {}, draft.type(inputs.back()).dtype);
    // The kernels take narrow integers for quantized ones.
    for (ValueId& input : inputs) {
        if (contains(std::array{DType::Int8, DType::UInt8, DType::Int16}, draft.type(input).dtype))
            input = draft.cast(input, DType::Int32);
    }
    return draft.op(part.name, inputs, {}, DType::Bool);
}

Tensors spelled(const Source& source)
{
    return {Spelling(source)(source.translation.form)};
}

} // namespace graft::onnx
