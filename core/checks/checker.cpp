#include "checks/checker.hpp"

#include "checks/reruns.hpp"

namespace heisen::checks {

Checker::Checker() : m_checks(std::make_unique<RerunningChecks>()) {}
Checker::~Checker() = default;

cpu::Observer& Checker::observer() { return *m_checks; }
void Checker::configure(const control::BackendSettings& settings) { m_checks->settings = settings; }
void Checker::allow_reruns() { m_checks->allow_reruns(); }
void Checker::on_news(std::function<void()> listener) { m_checks->journal.on_news(std::move(listener)); }
void Checker::add(Finding finding) { m_checks->journal.add(std::move(finding)); }
control::BackendReport Checker::report() const { return m_checks->journal.report(); }
void Checker::clear_report() { m_checks->journal.clear(); }

}  // namespace heisen::checks
