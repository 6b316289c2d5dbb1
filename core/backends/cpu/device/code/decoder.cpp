#include "backends/cpu/device/code/decoder.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/device/code/decoding.hpp"
#include "backends/cpu/device/code/directives.hpp"
#include "backends/cpu/device/code/flow.hpp"
#include "backends/cpu/device/code/ignored.hpp"
#include "backends/cpu/device/code/independence.hpp"
#include "backends/cpu/device/code/liveness.hpp"
#include "backends/cpu/device/code/polling_analysis.hpp"
#include "backends/cpu/device/code/register_allocation.hpp"
#include "backends/cpu/device/code/retry_loops.hpp"
#include "backends/cpu/device/code/shared_runs.hpp"
#include "backends/cpu/device/code/strong_accesses.hpp"
#include "backends/cpu/device/code/waiting_loops.hpp"

namespace heisen::cpu {
namespace {

/// Its family consumes the modifiers, or there is no operation.
void decode_computation(Decoding& decoding) {
  const std::optional<Operation> operation = find_operation(decoding.instruction);
  if (!operation) throw Unsupported();
  std::vector<const ptx::Operand*> text;
  for (std::size_t index = 0; index < decoding.count(); ++index) {
    std::ranges::copy(decoding.elements(index), std::back_inserter(text));
  }
  const std::size_t written = operation->results.size() - operation->writes_carry;
  const std::size_t read = operation->sources.size() - operation->reads_carry;
  if (text.size() != written + read) throw Unsupported("it has the wrong number of operands");

  std::vector<Value> results, sources;
  for (std::size_t index = 0; index < read; ++index) {
    sources.push_back(decoding.operands.read(*text[written + index], operation->sources[index]));
  }
  if (operation->reads_carry) sources.push_back(decoding.operands.carry());
  for (std::size_t index = 0; index < written; ++index) {
    results.push_back(decoding.operands.write(*text[index], operation->results[index]));
  }
  if (operation->writes_carry) results.push_back(decoding.operands.carry());
  Op& op = decoding.builder.append(Code::compute, results, sources);
  op.run = operation->run;
  op.variant = static_cast<std::uint8_t>(flow_of(decoding.instruction));
}

void append_unsupported(Routine& routine, Builder& builder, std::string problem) {
  builder.append(Code::unsupported).target = static_cast<std::uint32_t>(routine.problems.size());
  routine.problems.push_back(std::move(problem));
}

void decode_instruction(Decoding& decoding, std::uint32_t statement) {
  const ptx::Instruction& instruction = decoding.instruction;
  const std::size_t ops_before = decoding.routine.ops.size();
  decoding.operands.move_to(statement);
  decoding.builder.begin_statement(statement);
  try {
    if (!instruction.guard.empty()) {
      const Value guard = decoding.operands.guard(instruction.guard);
      decoding.builder.begin_statement(statement, guard.slot, instruction.guard_negated);
    }
    if (decode_memory(decoding) || decode_control(decoding) || decode_synchronization(decoding) ||
        decode_async(decoding) || decode_matrix(decoding) || decode_warpgroup(decoding) ||
        decode_cluster(decoding) || decode_tensor_map(decoding) || decode_texture(decoding)) {
      decoding.require_all_consumed();
    } else if (is_ignored_instruction(instruction.opcode)) {
      decoding.pass_over_operands(0);
      decoding.require_all_consumed();
    } else {
      decode_computation(decoding);
    }
    decoding.operands.finish_writes();
  } catch (const Unsupported& problem) {
    decoding.routine.ops.resize(ops_before);
    const std::string detail = problem.what();
    append_unsupported(
        decoding.routine, decoding.builder,
        "the instruction " + instruction.spelling() + (detail.empty() ? "" : " (" + detail + ")"));
  }
}

void decode_body(Routine& routine, Program& program, Builder& builder) {
  const ptx::Function& function = *routine.function;
  const auto end = static_cast<std::uint32_t>(function.body.size());
  Operands operands(routine, program, builder);
  operands.move_to(end);
  if (!function.is_kernel) {
    for (const auto& result : function.results)
      routine.results.push_back(operands.passed({.name = result.name}, 0));
    for (const auto& input : function.parameters)
      routine.parameters.push_back(operands.passed({.name = input.name}, 0));
  }

  std::vector<std::uint32_t> op_of_statement;
  std::uint32_t used_bytes = ~0U;
  for (std::uint32_t statement = 0; statement < end; ++statement) {
    op_of_statement.push_back(static_cast<std::uint32_t>(routine.ops.size()));
    if (const auto* instruction = std::get_if<ptx::Instruction>(&function.body[statement])) {
      Decoding decoding(*instruction, routine, program, builder, operands);
      decoding.used_bytes = std::exchange(used_bytes, ~0U);
      decode_instruction(decoding, statement);
    } else if (const auto* pragma = std::get_if<ptx::Pragma>(&function.body[statement])) {
      used_bytes = static_cast<std::uint32_t>(ptx::used_bytes_mask(*pragma).value_or(used_bytes));
    }
  }
  builder.begin_statement(end);
  builder.append(function.is_kernel ? Code::exit : Code::ret);

  for (Op& op : routine.ops) {
    if (op.code == Code::branch) op.target = op_of_statement[op.target];
  }
  for (auto& table : routine.jump_tables) {
    for (std::uint32_t& target : table) target = op_of_statement[target];
  }
}

}  // namespace

void decode(Routine& routine, Program& program) {
  Builder builder(routine);
  builder.begin_statement(0);
  if (std::optional<std::string> directive = find_unmodelled_directive(routine))
    append_unsupported(routine, builder, std::move(*directive));
  try {
    decode_body(routine, program, builder);
  } catch (const Unsupported& problem) {
    builder.begin_statement(0);
    append_unsupported(routine, builder, routine.function->name + " (" + problem.what() + ")");
  }
  routine.stack_bytes = static_cast<std::uint32_t>(align_up(routine.stack_bytes, 16));
  const std::vector<VirtualRegister> registers = builder.finish();
  mark_polling_reads(routine, registers.size());
  mark_guesses(routine, registers.size());
  describe_strong_accesses(routine, registers.size());
  mark_waiting_loops(routine);
  analyze_liveness(routine, registers);
  routine.features.sees_schedule = std::ranges::any_of(
      routine.ops, [](const Op& op) { return op.is_strong_read() && !op.discards_result; });
  routine.features.ties_blocks = ties_blocks(routine);
  allocate_registers(routine, registers);
  mark_shared_runs(routine);
}

}  // namespace heisen::cpu
