// Texture and surface instructions, one thread at a time. Each texel is located as any other access is, so a
// texture that reaches past its allocation, or outlives it, faults as a pointer would.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/code/texture_form.hpp"
#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/exec/sampling.hpp"

namespace heisen::cpu {
namespace {

class TextureUse {
 public:
  TextureUse(Environment& environment, const Step& thread)
      : m_environment(environment),
        m_thread(thread),
        m_call(thread.frame.routine->calls[thread.op.target]),
        m_form(TextureForm::of(thread.op)),
        m_kind(thread.op.kind<TextureKind>()),
        m_lane(first_lane(thread.lanes)) {}

  void execute() {
    if (const TextureObject* object = find_object()) {
      if (m_kind >= TextureKind::query_texture) {
        m_results[0] = answer(object->image);
      } else if (m_form.geometry != object->image.geometry) {
        report_geometry(object->image.geometry);
      } else if (m_kind >= TextureKind::load) {
        use_surface(object->image);
      } else {
        fetch(*object);
      }
    }
    for (std::size_t index = 0; index < m_call.results.size(); ++index)
      m_thread.frame.set(m_call.results[index].slot, width_of(m_call.results[index]), m_lane,
                         m_results[index]);
  }

 private:
  static unsigned width_of(const Passed& passed) { return passed.type == RowType::wide ? 64 : 32; }
  std::uint64_t argument(unsigned place) const {
    return m_thread.frame.get(m_call.arguments[place].slot, width_of(m_call.arguments[place]), m_lane);
  }
  std::int32_t integer(unsigned place) const { return static_cast<std::int32_t>(argument(place)); }
  float number(unsigned place) const {
    return m_form.counts_texels ? static_cast<float>(integer(place)) : std::bit_cast<float>(integer(place));
  }
  Vector3 vector(unsigned place) const { return {number(place), number(place + 1), number(place + 2)}; }

  bool is_for_surface() const {
    return m_kind == TextureKind::load || m_kind == TextureKind::store ||
           m_kind == TextureKind::query_surface;
  }

  void report(Fault::Cause cause, std::string detail, const Region* region = nullptr, std::size_t bytes = 0) {
    m_environment.observer->fault(
        {cause, m_thread, 0, bytes, m_kind == TextureKind::store, region, std::move(detail)});
    ++m_environment.outlived_faults;
  }

  const TextureObject* find_object() {
    const Address handle = argument(TextureForm::handle);
    const char* noun = is_for_surface() ? "surface" : "texture";
    const Allocation* memory = m_environment.memory.owner(handle);
    if (memory != nullptr && memory->base == handle && memory->kind == MemoryKind::variable &&
        memory->bytes == sizeof(TextureObject)) {
      if (memory->freed) return report(Fault::Cause::destroyed_object, noun, memory), nullptr;
      const auto* object = reinterpret_cast<const TextureObject*>(memory->data);
      if (object->mark == (is_for_surface() ? TextureObject::Mark::surface : TextureObject::Mark::texture))
        return object;
    }
    m_environment.halt({.cause = Fault::Cause::not_an_object, .step = m_thread, .detail = noun},
                       Halt::illegal_address);
  }

  void report_geometry(Geometry actual) {
    constexpr const char* names[] = {"linear memory", "an image of one or two dimensions", "a volume",
                                     "a cubemap"};
    report(Fault::Cause::wrong_geometry,
           fmt::format("for {}, on {}", names[static_cast<int>(m_form.geometry)],
                       names[static_cast<int>(actual)]));
  }

  std::uint32_t answer(const Image& image) const {
    if (m_form.query == TextureForm::Query::depth && image.geometry != Geometry::volume)
      return image.layers > 1 ? image.layers : 0;
    if (m_form.query == TextureForm::Query::height && image.geometry == Geometry::buffer) return 0;
    const auto level = static_cast<std::uint32_t>(argument(TextureForm::level));
    return level < image.level_count ? image.levels[level].size[static_cast<int>(m_form.query)] : 0;
  }

  Taps taps_of(const TextureObject& texture) const {
    const Image& image = texture.image;
    if (image.geometry == Geometry::buffer) {
      const auto index =
          static_cast<std::uint32_t>(integer(TextureForm::position) + integer(TextureForm::offsets));
      Taps taps;
      taps.taps[taps.count++].address =
          index < image.levels[0].size[0] ? image.levels[0].start + Address{index} * image.format.bytes() : 0;
      return taps;
    }
    const bool has_gradients = m_form.level_from == TextureForm::Level::by_gradients;
    if (has_gradients && texture.sampler.is_anisotropic)
      m_environment.give_up(m_thread, "anisotropic filtering");
    const Taps taps = find_taps(
        texture,
        {.position = vector(TextureForm::position),
         .layer = static_cast<std::uint32_t>(argument(TextureForm::layer)),
         .level = has_gradients ? level_for_gradients(image, vector(TextureForm::gradients),
                                                      vector(TextureForm::gradients + 3))
                  : m_form.level_from == TextureForm::Level::given ? std::optional(number(TextureForm::level))
                                                                   : std::nullopt,
         .offsets = {integer(TextureForm::offsets), integer(TextureForm::offsets + 1),
                     integer(TextureForm::offsets + 2)},
         .counts_texels = m_form.counts_texels,
         .gathers = m_kind == TextureKind::gather});
    if (taps.crosses_seam) m_environment.give_up(m_thread, "filtering across the edge of a seamless cubemap");
    return taps;
  }

  void fetch(const TextureObject& texture) {
    const TexelFormat& format = texture.image.format;
    const Taps taps = taps_of(texture);
    std::array<Channels, Taps::most> texels;
    std::array<Span, Taps::most> spans;
    for (unsigned tap = 0; tap < taps.count; ++tap) {
      const Address address = taps.taps[tap].address;
      texels[tap] = address == 0 && !m_form.counts_texels ? border_texel(texture) : Channels{};
      if (address != 0)
        spans[tap] = locate(m_environment, m_thread, address, format.bytes(), 1, false).value_or(Span{});
      for (unsigned channel = 0; channel < format.channels && spans[tap].region != nullptr; ++channel)
        std::memcpy(&texels[tap][channel], spans[tap].data() + channel * format.channel_bytes,
                    format.channel_bytes);
    }
    TexelAccess access{m_thread, std::span(spans).first(taps.count), format.channel_bytes};
    access.copies_bits = !taps.blends && !format.is_normalized &&
                         (format.channel_bytes == 4 || format.kind == TexelFormat::Kind::unsigned_integer);
    if (m_kind == TextureKind::gather) {
      access.gathered_channel = m_form.gathered_channel;
      for (unsigned tap = 0; tap < taps.count; ++tap)
        m_results[tap] = convert_texel(texture, texels[tap])[m_form.gathered_channel];
    } else {
      std::ranges::copy(taps.blends ? blend_texels(texture, taps, texels) : convert_texel(texture, texels[0]),
                        m_results.begin());
    }
    if (m_thread.grid().observed) m_environment.observer->texel_access(access);
  }

  /// Empty when there is nothing to touch.
  std::optional<Address> surface_address(const Image& image, unsigned bytes) {
    const Extent& size = image.levels[0].size;
    const bool is_volume = image.geometry == Geometry::volume;
    const std::int64_t row_bytes = std::int64_t{size[0]} * image.format.bytes();
    const std::array<std::int64_t, 3> last{row_bytes / bytes * bytes - bytes, std::int64_t{size[1]} - 1,
                                           std::int64_t{is_volume ? size[2] : image.layers} - 1};
    const std::array<std::int64_t, 3> given{
        integer(TextureForm::position), integer(TextureForm::position + 1),
        is_volume ? integer(TextureForm::position + 2)
                  : static_cast<std::int64_t>(argument(TextureForm::layer))};
    const Region* array = m_environment.memory.owner(image.levels[0].start);
    if (given[0] % bytes != 0)
      return report(Fault::Cause::misaligned_in_surface, fmt::format("at byte {} of a row", given[0]), array,
                    bytes),
             std::nullopt;
    std::array<std::int64_t, 3> at{};
    for (unsigned axis = 0; axis < 3; ++axis)
      at[axis] = std::max<std::int64_t>(std::min(given[axis], last[axis]), 0);
    if (last[0] >= 0 && (at == given || m_form.outside == TextureForm::Outside::clamp))
      return image.row_at(0, at[1], at[2]) + at[0];
    if (m_form.outside == TextureForm::Outside::trap) {
      report(Fault::Cause::outside_surface,
             fmt::format("at ({}), outside a surface of {} bytes by {} by {}", fmt::join(given, ", "),
                         row_bytes, size[1], last[2] + 1),
             array, bytes);
      throw Halted{Halt::illegal_address};
    }
    return std::nullopt;
  }

  void use_surface(const Image& image) {
    const unsigned size = m_form.element_bytes, bytes = size * m_form.elements;
    const bool writes = m_kind == TextureKind::store;
    const std::optional<Address> address = surface_address(image, bytes);
    const std::optional<Span> span =
        address ? locate(m_environment, m_thread, *address, bytes, 1, writes) : std::nullopt;
    if (!span) return;
    std::array<std::byte, sizeof m_results> stored;
    for (unsigned element = 0; element < m_form.elements; ++element) {
      const std::uint64_t value = writes ? argument(TextureForm::texture_arguments + element) : 0;
      std::memcpy(&stored[element * size], &value, size);
      std::memcpy(&m_results[element], span->data() + element * size, size);
    }
    if (m_thread.grid().observed)
      m_environment.observer->texel_access(
          {m_thread, {&*span, 1}, size, true, writes ? stored.data() : nullptr});
    if (writes) std::memcpy(span->data(), stored.data(), bytes);
  }

  Environment& m_environment;
  Step m_thread;
  const Call& m_call;
  TextureForm m_form;
  TextureKind m_kind;
  unsigned m_lane;
  std::array<std::uint64_t, 4> m_results{};
};

}  // namespace

void use_texture(Environment& environment, const Step& step) {
  for (const unsigned lane : EachLane(step.lanes)) TextureUse(environment, for_lane(step, lane)).execute();
}

}  // namespace heisen::cpu
