#include "backends/common/launch_chooser.hpp"

#include "findings/source_names.hpp"

namespace heisen::common {

LaunchChooser::Choice LaunchChooser::choose(const protocol::BackendSettings& settings,
                                            const std::string& mangled_name, const Shape& shape) {
  const protocol::LaunchFilter& filter = settings.filter;
  if (!findings::is_selected_kernel(settings.kernels, mangled_name)) return Choice::not_named;
  const bool is_out =
      (!filter.excluded.empty() && findings::is_selected_kernel(filter.excluded, mangled_name)) ||
      ++m_seen <= filter.skip || (filter.count != 0 && m_seen - filter.skip > filter.count) ||
      (filter.sample != 0 && ++m_sampled[{mangled_name, shape}] > filter.sample);
  return is_out ? Choice::filtered_out : Choice::check;
}

}  // namespace heisen::common
