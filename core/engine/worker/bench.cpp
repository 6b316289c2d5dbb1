#include "engine/worker/bench.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/worker/backend.hpp"
#include "support/os/text.hpp"

namespace heisen::worker {

namespace {

double parameter_value(const protocol::Job& job, const std::string& name) {
  std::vector<std::string> names;
  for (const ParameterValue& parameter : job.parameters) {
    if (parameter.name == name) return parameter.value;
    names.push_back(parameter.name);
  }
  throw std::runtime_error(
      fmt::format("it reads the parameter '{0}', which needs scenario.parameter(\"{0}\", DEFAULT){1}", name,
                  os::suggest(name, names)));
}

}  // namespace

template <class Work>
auto Bench::serve(void* bench, const Work& work) -> decltype(work(*static_cast<Bench*>(bench))) {
  Bench& self = *static_cast<Bench*>(bench);
  try {
    if (self.m_inspector)
      throw std::runtime_error("its trial uses the Setup: capture buffers by value instead");
    return work(self);
  } catch (const std::exception& error) {
    if (!self.m_failure) self.m_failure = error.what();
    return {};
  }
}

void Bench::connect_host() {
  m_host.size = sizeof m_host;
  m_host.engine = this;
  m_host.seed = m_job.settings.seed;
  m_host.parameter = [](void* bench, const char* name, double* value) {
    return serve(bench, [&](Bench& self) {
      *value = parameter_value(self.m_job, text_of(name));
      return 1;
    });
  };
  m_host.allocate = [](void* bench, const heisen_buffer* buffer) {
    return serve(bench, [&](Bench& self) -> void* {
      return self.m_buffers.emplace_back(declare_buffer(widened(buffer))).memory.get();
    });
  };
  m_host.add_stream = [](void* bench) {
    return serve(bench, [](Bench& self) -> void* {
      self.m_side_streams.push_back({make_stream(cudaStreamNonBlocking), make_event()});
      return self.m_side_streams.back().stream.get();
    });
  };
  m_host.add_oracle = [](void* bench, const heisen_oracle* oracle) {
    return serve(bench, [&](Bench& self) {
      self.m_oracles.push_back(declare_oracle(widened(oracle), self.m_buffers));
      return 1;
    });
  };
  m_host.set_trial = [](void* bench, const heisen_trial* given) {
    return serve(bench, [&](Bench& self) {
      const heisen_trial trial = widened(given);
      self.m_run = trial.run;
      self.m_trial.reset(
          trial.context, trial.release != nullptr ? trial.release : +[](void*) {});
      return 1;
    });
  };
  m_host.device_cannot_show = [](void* bench, const char* why) {
    return serve(bench, [&](Bench& self) {
      self.m_cannot_show_because = text_of(why);
      return 1;
    });
  };
  m_host.skip = [](void* bench, const char* why) {
    return serve(bench, [&](Bench& self) {
      if (text_of(why).empty()) throw std::runtime_error("its set-up skips it, and gives no reason");
      self.m_cannot_show_because = text_of(why);
      self.m_is_skipped = true;
      return 1;
    });
  };
  m_host.fail = [](void* bench, const char* why) {
    Bench& self = *static_cast<Bench*>(bench);
    if (self.m_failure) return;
    self.m_failure = fmt::format("its {} threw: {}", self.m_inspector ? "trial" : "set-up", text_of(why));
  };
}

Bench::Bench(const VariantCode& code, const protocol::Job& job) : m_job(job) {
  backend().set_phase(HEISEN_PHASE_SETUP);
  // A blocking stream, so that a trial which strays onto the default stream cannot be captured in part.
  m_stream = make_stream(cudaStreamDefault);
  m_started = make_event();
  connect_host();
  code.set_up(code.context, &m_host);
  if (m_failure) throw std::runtime_error(*m_failure);
  require(cudaGetLastError(), "its set-up ran");
  require(cudaDeviceSynchronize(), "its set-up ran");
  if (m_is_skipped) return;
  if (m_run == nullptr)
    throw std::runtime_error("its set-up gives no trial: return [=](cudaStream_t stream) { ... }");
  if (m_oracles.empty()) {
    throw std::runtime_error(
        "it has no oracle, so no trial could fail: call setup.expect_equal, expect_near, "
        "expect_same_elements or expect_each");
  }
  m_inspector.emplace(m_buffers, m_oracles, most_trials_in_a_batch);
  require(cudaDeviceSynchronize(), "preparing the oracles");
}

std::uint64_t Bench::working_bytes() const {
  std::uint64_t bytes = m_inspector->device_bytes();
  for (const Buffer& buffer : m_buffers) bytes += buffer.use == HEISEN_REFERENCE ? 0 : buffer.bytes;
  return bytes;
}

void Bench::enqueue_trial(cudaStream_t stream) {
  constexpr const char* doing = "ordering a trial's streams";
  if (!m_side_streams.empty()) require(cudaEventRecord(m_started.get(), stream), doing);
  for (const SideStream& side : m_side_streams)
    require(cudaStreamWaitEvent(side.stream.get(), m_started.get()), doing);

  backend().set_phase(HEISEN_PHASE_TRIAL);
  m_run(m_trial.get(), stream);
  backend().set_phase(HEISEN_PHASE_VERIFY);
  if (m_failure) throw std::runtime_error(*std::exchange(m_failure, std::nullopt));

  for (const SideStream& side : m_side_streams) {
    require(cudaEventRecord(side.done.get(), side.stream.get()), doing);
    require(cudaStreamWaitEvent(stream, side.done.get()), doing);
  }
}

}  // namespace heisen::worker
