// Undefined bits on their way through textures and surfaces. Each channel goes its own way.
#include "backends/cpu/detectors/values/definedness.hpp"
#include "backends/cpu/device/code/texture_form.hpp"
#include "backends/cpu/device/memory/fresh_managed.hpp"

namespace heisen::detectors {

void Definedness::require_coordinates(RegisterShadow& registers, const cpu::Step& step) {
  const cpu::Call& call = step.frame.routine->calls[step.op.target];
  for (const cpu::Passed& argument : std::span(call.arguments).first(cpu::TextureForm::texture_arguments))
    require(registers, step, argument.slot, argument.type == cpu::RowType::wide ? 64 : 32, Use::address);
  for (const cpu::Passed& result : call.results) registers.define(result.slot, step.lanes);
}

void Definedness::texel_access(const cpu::TexelAccess& access) {
  const cpu::Call& call = access.frame.routine->calls[access.op.target];
  const unsigned lane = cpu::first_lane(access.lanes), size = access.channel_bytes;
  for (std::size_t index = 0; index < access.texels.size(); ++index) {
    const cpu::Span& texel = access.texels[index];
    if (texel.region == nullptr) continue;
    auto* shadow = texel.region->attachments.find<MemoryShadow>();
    const bool is_managed = cpu::as_allocation(*texel.region)->kind == cpu::MemoryKind::managed;
    if (access.stored == nullptr &&
        (shadow != nullptr ? shadow->is_defined(texel.offset, texel.bytes) : !is_managed))
      continue;
    for (unsigned channel = 0; channel * size < texel.bytes; ++channel) {
      const std::size_t offset = texel.offset + channel * size;
      if (access.stored != nullptr) {
        const cpu::Slot value = call.arguments[cpu::TextureForm::texture_arguments + channel].slot;
        texel.region->attachments.get<MemoryShadow>(texel.region->bytes, true)
            .write(offset, size, taint_in(access.frame, value, 8 * size, lane));
        continue;
      }
      if (access.gathered_channel.value_or(channel) != channel) continue;
      Taint taint = shadow != nullptr
                        ? shadow->read(offset, size)
                        : Taint{cpu::is_still_fresh(*texel.region, offset, size) ? low_bits(8 * size) : 0};
      if (taint.bits == 0) continue;
      if (taint.tag == 0) taint.tag = m_origins.note_load(access, {texel.region, offset, size});
      put_taint(access.warp, access.frame, call.results[access.gathered_channel ? index : channel].slot, lane,
                access.copies_bits ? taint : mixed(taint.tag, 32));
    }
  }
}

}  // namespace heisen::detectors
