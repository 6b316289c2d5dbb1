// Branches, calls and the ends of threads.
#include <algorithm>
#include "backends/cpu/device/code/decoding.hpp"

namespace heisen::cpu {
namespace {

using Form = ptx::Operand::Form;

void decode_indexed_branch(Decoding& decoding) {
  decoding.require({"idx"});
  const ptx::Statement& list =
      decoding.routine.function->body[decoding.operands.label(decoding.operand(1).name)];
  const auto* targets = std::get_if<ptx::BranchTargets>(&list);
  if (targets == nullptr) throw Unsupported("it names no list of targets");
  std::vector<std::uint32_t> table;
  table.reserve(targets->labels.size());
  for (const std::string& label : targets->labels) table.push_back(decoding.operands.label(label));
  const Value index = decoding.read(0, 32);
  decoding.builder.append(Code::branch_indexed, {}, {index}).target =
      static_cast<std::uint32_t>(decoding.routine.jump_tables.size());
  decoding.routine.jump_tables.push_back(std::move(table));
}

std::string spell_arguments(const Call& call) {
  std::string arguments;
  for (const Passed& argument : call.arguments)
    arguments += argument.slot == no_slot ? '?' : argument.type == RowType::wide ? 'p' : 'i';
  return arguments;
}

/// The toolkit's own code for these ends in calls of the driver.
void bind_runtime_call(std::string_view name, Call& call, Features& features) {
  constexpr std::string_view per_thread = "_ptsz";
  name.remove_prefix(runtime_call_prefix.size());
  call.null_stream_is_threads = name.ends_with(per_thread);
  if (call.null_stream_is_threads) name.remove_suffix(per_thread.size());
  const auto* known = std::ranges::find(runtime_signatures, name, &RuntimeSignature::name);
  if (known == std::end(runtime_signatures) || known->arguments != spell_arguments(call))
    throw Unsupported("it calls cuda" + std::string(name) + " of the device runtime");
  call.callee = nullptr;
  call.builtin = Builtin::device_runtime;
  call.runtime_call = known->call;
  features.fine_order = true;
  features.reads_last_error |=
      known->call == RuntimeCall::get_error || known->call == RuntimeCall::peek_at_error;
}

/// A condition's handle is its address.
void append_condition_store(Builder& builder, const Call& call) {
  Op& op = builder.append(Code::store, {}, {{call.arguments[0].slot, 64}, {call.arguments[1].slot, 32}});
  op.space = Space::global;
  op.element_bytes = sizeof(std::uint32_t);
}

Builtin find_builtin(const std::string& name, const Call& call) {
  struct Signature {
    std::string_view name;
    Builtin builtin;
    std::string_view arguments;  ///< 'p' for 64 bits, 'i' for 32.
  };
  constexpr Signature builtins[] = {{"vprintf", Builtin::printf, "pp"},
                                    {"malloc", Builtin::malloc, "p"},
                                    {"free", Builtin::free, "p"},
                                    {"__assertfail", Builtin::assert_fail, "ppipp"}};
  const std::string arguments = spell_arguments(call);
  for (const Signature& signature : builtins) {
    if (signature.name == name && signature.arguments == arguments) return signature.builtin;
  }
  throw Unsupported("it calls " + name + ", which has no PTX here");
}

void decode_call(Decoding& decoding) {
  Call call;
  std::size_t next = 0;
  if (decoding.operand(next).form == Form::list) {
    for (const auto& result : decoding.operand(next++).elements)
      call.results.push_back(decoding.operands.passed(result, 32));
  }
  const std::size_t target = next++;
  const std::string& name = decoding.operand(target).name;
  const bool indirect = decoding.operands.is_register(name);
  if (!indirect) call.callee = decoding.program.resolve(decoding.routine.unit, name).routine;
  if (next < decoding.count() && decoding.operand(next).form == Form::list) {
    for (const ptx::Operand& argument : decoding.operand(next++).elements) {
      const std::size_t index = call.arguments.size();
      const bool declared = call.callee != nullptr && index < call.callee->function->parameters.size();
      const unsigned bits = declared ? type_bits(call.callee->function->parameters[index].type) : 64;
      call.arguments.push_back(decoding.operands.passed(argument, bits));
    }
  }
  if (name == "cudaGraphSetConditional" || name.starts_with(runtime_call_prefix))
    decoding.program.require_own_handles();
  if (name == "cudaGraphSetConditional" && spell_arguments(call) == "pi")
    return append_condition_store(decoding.builder, call);
  if (name.starts_with(runtime_call_prefix)) {
    bind_runtime_call(name, call, decoding.routine.features);
  } else if (!indirect && call.callee == nullptr) {
    call.builtin = find_builtin(name, call);
  }
  std::vector<Value> pointer;
  if (indirect) pointer.push_back(decoding.read(target, 64));
  // A prototype or a list of targets only describes what the pointer leads to.
  if (indirect && next < decoding.count()) decoding.operand(next);
  decoding.routine.features.indirect_calls |= indirect;
  decoding.builder.append(Code::call, {}, pointer).target =
      static_cast<std::uint32_t>(decoding.routine.calls.size());
  decoding.routine.calls.push_back(std::move(call));
}

}  // namespace

bool decode_control(Decoding& decoding) {
  const std::string& opcode = decoding.instruction.opcode;
  if (opcode == "bra") {
    const std::uint32_t label = decoding.operands.label(decoding.operand(0).name);
    decoding.builder.append(Code::branch).target = label;
  } else if (opcode == "brx") {
    decode_indexed_branch(decoding);
  } else if (opcode == "call") {
    decode_call(decoding);
  } else if (opcode == "ret" || opcode == "exit") {
    decoding.builder.append(opcode == "exit" || decoding.routine.function->is_kernel ? Code::exit
                                                                                     : Code::ret);
  } else if (opcode == "trap" || opcode == "brkpt") {
    decoding.builder.append(Code::trap);
  } else if (opcode == "nanosleep") {
    decoding.require({"u32"});
    decoding.builder.append(Code::sleep, {}, {decoding.read(0, 32)});
  } else {
    return false;
  }
  return true;
}

}  // namespace heisen::cpu
