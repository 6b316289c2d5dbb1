// Instructions on texture and surface objects.
#include "backends/cpu/device/code/decoding.hpp"
#include "backends/cpu/device/code/texture_form.hpp"

namespace heisen::cpu {
namespace {

class TextureDecoding {
 public:
  explicit TextureDecoding(Decoding& decoding) : m_decoding(decoding) {
    decoding.program.require_own_handles();
    m_call.arguments.resize(TextureForm::texture_arguments, listed(decoding.builder.constant(0, 32)));
  }

  void fetch(bool gathers) {
    if (gathers) {
      m_form.gathered_channel = m_decoding.require({"r", "g", "b", "a"});
    } else {
      m_form.level_from = m_decoding.modifiers.take_one_of<TextureForm::Level>({"base", "level", "grad"})
                              .value_or(TextureForm::Level::base);
    }
    m_decoding.require({"v4"});
    // The results have the texture's own bits, whatever their type.
    if (type_bits(m_decoding.modifiers.take_type()) != 32) throw Unsupported();
    m_form.counts_texels = m_decoding.require({"f32", "s32"}) == 1;
    const unsigned axes = take_place(1, m_form.counts_texels ? "s32" : "f32");
    if (m_form.counts_texels && m_decoding.instruction.has("1d")) m_form.geometry = Geometry::buffer;
    std::size_t next = 2;
    if (m_form.level_from == TextureForm::Level::given)
      set(TextureForm::level, m_decoding.operand(next++), m_form.counts_texels ? "s32" : "f32");
    for (unsigned side = 0; side < 2 && m_form.level_from == TextureForm::Level::by_gradients; ++side)
      set_axes(TextureForm::gradients + 3 * side, next++, axes, "f32");
    if (next < m_decoding.count() && m_decoding.instruction.operands[next].form == ptx::Operand::Form::vector)
      set_axes(TextureForm::offsets, next, axes, "s32");
    if (m_form.geometry == Geometry::cube &&
        (m_form.counts_texels || m_form.level_from == TextureForm::Level::by_gradients))
      throw Unsupported();
    take_channels();
    append(gathers ? TextureKind::gather : TextureKind::sample);
  }

  void use_surface(bool loads) {
    m_decoding.require({"b"});
    m_form.outside = m_decoding.require<TextureForm::Outside>({"trap", "clamp", "zero"});
    m_form.elements = 1 << m_decoding.modifiers.take_one_of({"", "v2", "v4"}).value_or(0);
    m_form.element_bytes = 1 << m_decoding.require({"b8", "b16", "b32", "b64"});
    take_place(loads ? 1 : 0, "s32");
    const auto values = m_decoding.elements(loads ? 0 : 1);
    if (values.size() != m_form.elements || m_form.geometry == Geometry::cube) throw Unsupported();
    const ValueType type{static_cast<std::uint8_t>(8 * m_form.element_bytes)};
    for (const ptx::Operand* value : values) {
      if (loads) m_call.results.push_back(listed(m_decoding.operands.write(*value, type)));
      if (!loads) m_call.arguments.push_back(listed(m_decoding.operands.read(*value, type)));
    }
    append(loads ? TextureKind::load : TextureKind::store);
  }

  void query(bool of_texture) {
    if (of_texture && m_decoding.take("level")) set(TextureForm::level, m_decoding.operand(2), "s32");
    m_form.query = m_decoding.require<TextureForm::Query>({"width", "height", "depth"});
    m_decoding.require({"b32"});
    take_handle(m_decoding.operand(1));
    m_call.results.push_back(listed(m_decoding.result(32)));
    append(of_texture ? TextureKind::query_texture : TextureKind::query_surface);
  }

 private:
  static Passed listed(Value value) { return {value.slot, value.type()}; }

  void set(unsigned place, const ptx::Operand& operand, std::string_view type) {
    m_call.arguments[place] = listed(m_decoding.operands.read(operand, value_type(type)));
  }

  void set_axes(unsigned place, std::size_t operand, unsigned axes, std::string_view type) {
    const auto parts = m_decoding.elements(operand);
    if (parts.size() < axes) throw Unsupported();
    for (unsigned axis = 0; axis < axes; ++axis) set(place + axis, *parts[axis], type);
  }

  void take_handle(const ptx::Operand& place) {
    if (place.form != ptx::Operand::Form::address || place.value != 0) throw Unsupported();
    if (place.name.empty()) return;
    if (!m_decoding.operands.is_register(place.name))
      throw Unsupported("it names a reference, and not an object");
    set(TextureForm::handle, {.name = place.name}, "u64");
  }

  /// Returns the number of axes.
  unsigned take_place(std::size_t operand, std::string_view type) {
    struct Shape {
      Geometry geometry;
      unsigned axes, layers;
    };
    constexpr Shape shapes[] = {{Geometry::plane, 1, 0}, {Geometry::plane, 2, 0}, {Geometry::volume, 3, 0},
                                {Geometry::plane, 1, 1}, {Geometry::plane, 2, 1}, {Geometry::cube, 3, 0},
                                {Geometry::cube, 3, 1}};
    const auto [geometry, axes, layers] =
        shapes[m_decoding.require({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"})];
    m_form.geometry = geometry;
    const ptx::Operand& place = m_decoding.operand(operand);
    take_handle(place);
    if (place.elements.size() != 1) throw Unsupported("a sampler of its own is not modelled");
    const auto& parts =
        place.elements[0].form == ptx::Operand::Form::vector ? place.elements[0].elements : place.elements;
    if (parts.size() < layers + axes) throw Unsupported();
    if (layers != 0) set(TextureForm::layer, parts[0], "u32");
    // A plain row is sampled on its upper edge, where a filter takes in the border. A layered one is not.
    if (layers != 0 && axes == 1 && type == "f32")
      m_call.arguments[TextureForm::position + 1] =
          listed(m_decoding.builder.constant(std::bit_cast<std::uint32_t>(0.5F), 32));
    for (unsigned axis = 0; axis < axes; ++axis)
      set(TextureForm::position + axis, parts[layers + axis], type);
    return axes;
  }

  /// No array is sparse, so all texels are resident.
  void take_channels() {
    const ptx::Operand& results = m_decoding.operand(0);
    const bool asks_residency = results.form == ptx::Operand::Form::pair;
    const std::vector<ptx::Operand>& channels = (asks_residency ? results.elements[0] : results).elements;
    if (channels.size() != 4) throw Unsupported();
    for (const ptx::Operand& channel : channels)
      m_call.results.push_back(listed(m_decoding.operands.write(channel, {32})));
    if (asks_residency)
      m_decoding.builder.compute_into(m_decoding.result(1, 1), "not.pred",
                                      {m_decoding.builder.constant(0, 1)});
  }

  void append(TextureKind kind) {
    Op& op = m_decoding.builder.append(Code::texture);
    op.variant = static_cast<std::uint8_t>(kind);
    op.offset = std::bit_cast<std::int64_t>(m_form);
    op.space = Space::global;
    op.element_bytes = 4;
    op.non_coherent = kind == TextureKind::sample || kind == TextureKind::gather;
    op.target = static_cast<std::uint32_t>(m_decoding.routine.calls.size());
    m_decoding.routine.calls.push_back(std::move(m_call));
  }

  Decoding& m_decoding;
  TextureForm m_form;
  Call m_call;
};

}  // namespace

bool decode_texture(Decoding& decoding) {
  if (decoding.is("tex") || decoding.is("tld4")) {
    TextureDecoding(decoding).fetch(decoding.is("tld4"));
  } else if (decoding.is("suld") || decoding.is("sust")) {
    TextureDecoding(decoding).use_surface(decoding.is("suld"));
  } else if (decoding.is("txq") || decoding.is("suq")) {
    TextureDecoding(decoding).query(decoding.is("txq"));
  } else {
    return false;
  }
  return true;
}

}  // namespace heisen::cpu
