#include "backends/gpu/mirror/code.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/context/grid_barrier.hpp"
#include "backends/cpu/device/code/program.hpp"

namespace heisen::mirror {
namespace {

constexpr std::size_t most_writes_noted = 1024;

std::vector<ptx::Module> with_grid_barrier(std::vector<ptx::Module> units) {
  for (ptx::Module& unit : units) context::supply_grid_barrier(unit);
  return units;
}

}  // namespace

struct Code::Loaded {
  cpu::Program program;
  std::map<std::string, unsigned> definitions{};  ///< How many variables have each name.
};

Code::Code(Replica& replica, RealDevice& device) : m_replica(replica), m_device(device) {}

Code::~Code() = default;

void Code::note_write(const Range& range) {
  const auto covers = [&](const Range& known) {
    return known.start <= range.start && range.end() <= known.end();
  };
  if (std::ranges::any_of(m_written, covers)) return;
  if (m_written.size() == most_writes_noted) m_written = {{0, ~Address{0}}};
  m_written.push_back(range);
}

// The driver does not tell a device function's address. But a table that still has its first contents does.
void Code::place_functions(Loaded& loaded, const Source& source) {
  for (std::uint32_t unit = 0; unit < source.units.size(); ++unit) {
    for (const ptx::Item& item : source.units[unit].items) {
      const auto* table = std::get_if<ptx::Variable>(&item);
      const auto function_at = [&](const ptx::Operand& entry) {
        return loaded.program.resolve(unit, entry.name).routine;
      };
      if (table == nullptr || table->element_bytes() != sizeof(Address) ||
          loaded.definitions[table->name] != 1 || std::ranges::none_of(table->initializer, function_at))
        continue;
      const Range range = source.variables(table->name);
      const bool may_have_changed =
          std::ranges::any_of(m_written, [&](const Range& written) { return written.overlaps(range); });
      std::vector<Address> addresses(table->bytes() / sizeof(Address));
      if (range.bytes != table->bytes() || may_have_changed ||
          !m_device.read(reinterpret_cast<std::byte*>(addresses.data()), range))
        continue;
      for (std::size_t index = 0; index < std::min(addresses.size(), table->initializer.size()); ++index) {
        if (cpu::Routine* function = function_at(table->initializer[index]);
            function != nullptr && addresses[index] != 0)
          loaded.program.place(*function, addresses[index]);
      }
    }
  }
}

Code::Loaded& Code::load(const Source& source) {
  std::unique_ptr<Loaded>& loaded = m_loaded[{source.module, source.context}];
  if (loaded) return *loaded;
  loaded.reset(new Loaded{{with_grid_barrier(source.units), m_replica.global_memory()}});
  for (const ptx::Module& unit : source.units) {
    for (const ptx::Item& item : unit.items) {
      const auto* variable = std::get_if<ptx::Variable>(&item);
      if (variable == nullptr || variable->linkage == ptx::Linkage::external) continue;
      unsigned& count = loaded->definitions[variable->name];
      // The linker makes one of those that are not internal.
      count = variable->linkage == ptx::Linkage::internal ? count + 1 : std::max(count, 1U);
    }
  }
  place_functions(*loaded, source);
  return *loaded;
}

void Code::decode(const Source& source, Subject& subject) {
  try {
    Loaded& loaded = load(source);
    m_replica.memory.variables = [&](const std::string& name) {
      return loaded.definitions[name] == 1 ? source.variables(name) : Range{};
    };
    subject.kernel = loaded.program.find_kernel(source.kernel);
    subject.traits.obstacle = "its PTX is not in its module";
    if (subject.kernel != nullptr) subject.traits = traits_of(*subject.kernel);
  } catch (const std::exception& error) {
    subject.traits.obstacle = std::string("its PTX cannot be decoded: ") + error.what();
  }
  m_replica.memory.variables = nullptr;
  if (!subject.traits.obstacle.empty()) subject.kernel = nullptr;
}

}  // namespace heisen::mirror
