#pragma once

namespace heisen::cudart {

/// From now on the page guard's faults go to the HostWatch. All other SIGSEGV and SIGTRAP signals still
/// go to the handlers that the program has set, or sets later.
void install_fault_handlers();

/// Tells the system itself, whatever handlers the program and the page guard have.
void restore_default_action(int signal);

/// Takes the context that a SIGSEGV handler gets. False where the processor does not say.
bool fault_was_write(const void* context);

}  // namespace heisen::cudart
