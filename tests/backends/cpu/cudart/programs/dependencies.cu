// Conditional nodes, and the events and edges that let a kernel start early.
#include "cases.cuh"

__global__ void set_condition(cudaGraphConditionalHandle condition, const int* value) {
  cudaGraphSetConditional(condition, *value);
}

__global__ void count_to(cudaGraphConditionalHandle condition, int* count, int multiple) {
  if (++*count % multiple == 0) cudaGraphSetConditional(condition, 0);  // the count
}

__global__ void dependent(int* data, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  data[threadIdx.x] += 1;  // the dependent
}

namespace {

cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  CUDA(cudaGraphCreate(&graph, 0));
  return graph;
}

cudaGraphConditionalHandle new_condition(cudaGraph_t graph, unsigned flags = cudaGraphCondAssignDefault) {
  cudaGraphConditionalHandle condition = 0;
  CUDA(cudaGraphConditionalHandleCreate(&condition, graph, 1, flags));
  return condition;
}

/// After that node, if there is one.
cudaGraph_t* add_conditional(cudaGraph_t graph, cudaGraphNode_t after, cudaConditionalNodeParams parameters) {
  cudaGraphNodeParams node{cudaGraphNodeTypeConditional};
  node.conditional = parameters;
  const std::size_t edges = after != nullptr ? 1 : 0;
  CUDA(cudaGraphAddNode(&after, graph, edges != 0 ? &after : nullptr, nullptr, edges, &node));  // the node
  return node.conditional.phGraph_out;
}

template <class... Arguments>
cudaGraphNode_t add_kernel(cudaGraph_t graph, void (*kernel)(Arguments...),
                           std::type_identity_t<Arguments>... arguments) {
  void* pointers[] = {&arguments...};
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(kernel), 1, 1, 0, pointers};
  cudaGraphNode_t node = nullptr;
  CUDA(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  return node;
}

void choices() {
  for (const auto type : {cudaGraphCondTypeIf, cudaGraphCondTypeSwitch}) {
    int *value = device_zeros(), *out = device_zeros();
    const cudaGraph_t graph = new_graph();
    const auto condition = new_condition(graph, 0);
    const cudaGraph_t* bodies =
        add_conditional(graph, add_kernel(graph, set_condition, condition, value), {condition, type, 2});
    add_kernel(bodies[0], add, out, 1);
    add_kernel(bodies[1], add, out, 10);
    const cudaGraphExec_t executable = instantiate(graph);
    for (const int chosen : {0, 1, 2}) {
      fill<<<1, 1>>>(value, chosen);
      CUDA(cudaGraphLaunch(executable, nullptr));
    }
    EXPECT(fetch(out) == (type == cudaGraphCondTypeIf ? 12 : 11));
  }
}

// A default holds once for each launch of the whole graph, so the inner loop runs only in the first pass.
void nested_loops() {
  int* counts = device_zeros();
  const cudaGraph_t graph = new_graph();
  const auto outer = new_condition(graph);
  const cudaGraph_t body = *add_conditional(graph, nullptr, {outer, cudaGraphCondTypeWhile, 1});
  const auto inner = new_condition(body);
  const cudaGraph_t inner_body = *add_conditional(body, add_kernel(body, count_to, outer, counts, 3),
                                                  {inner, cudaGraphCondTypeWhile, 1});
  const cudaStream_t stream = new_stream();
  CUDA(cudaStreamBeginCaptureToGraph(stream, inner_body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  count_to<<<1, 1, 0, stream>>>(inner, counts + 1, 2);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpyAsync(counts + 2, counts + 1, sizeof(int), cudaMemcpyDeviceToDevice, stream));
  cudaGraph_t same = nullptr;
  CUDA(cudaStreamEndCapture(stream, &same));
  EXPECT(same == inner_body && cudaGraphClone(&same, graph) == cudaErrorNotSupported);
  const cudaGraphExec_t executable = instantiate(graph);
  for (const int launches : {1, 2}) {
    CUDA(cudaGraphLaunch(executable, nullptr));
    EXPECT(fetch(counts) == 3 * launches);
    EXPECT(fetch(counts + 2) == 2 * launches);
  }
}

void race_in_body() {
  int* count = device_zeros();
  const cudaGraph_t graph = new_graph();
  const auto condition = new_condition(graph);
  const cudaGraph_t body = *add_conditional(graph, nullptr, {condition, cudaGraphCondTypeWhile, 1});
  const cudaGraphNode_t counter = add_kernel(body, count_to, condition, count, 3);
  cudaGraphNode_t node = nullptr;
  CUDA(cudaGraphAddMemcpyNode1D(&node, body, &counter, fixed ? 1 : 0, count + 1, count, sizeof(int),
                                cudaMemcpyDeviceToDevice));
  CUDA(cudaGraphLaunch(instantiate(graph), nullptr));
}

void unset_condition() {
  const cudaGraph_t graph = new_graph();
  const auto condition = new_condition(graph, fixed ? cudaGraphCondAssignDefault : 0);
  add_kernel(*add_conditional(graph, nullptr, {condition, cudaGraphCondTypeIf, 1}), add, device_zeros(), 1);
  CUDA(cudaGraphLaunch(instantiate(graph), nullptr));
}

/// Fills `data` in another stream, and has the stream that it returns wait for that launch's event.
cudaStream_t after_event_of_launch(cudaLaunchAttributeID kind, int* earlier, int* data) {
  cudaLaunchAttribute attribute{kind};
  CUDA(cudaEventCreateWithFlags(&attribute.val.programmaticEvent.event, cudaEventDisableTiming));
  const cudaLaunchConfig_t config{1, 32, 0, new_stream(), &attribute, 1};
  fill<<<1, 32, 0, config.stream>>>(earlier, 1);
  CUDA(cudaLaunchKernelEx(&config, fill, data, 1));
  const cudaStream_t stream = new_stream();
  CUDA(cudaStreamWaitEvent(stream, attribute.val.programmaticEvent.event));
  return stream;
}

void programmatic_event() {
  int *earlier = device_zeros(), *data = device_zeros();
  dependent<<<1, 32, 0, after_event_of_launch(cudaLaunchAttributeProgrammaticEvent, earlier, data)>>>(data,
                                                                                                      fixed);
}

void launch_completion_event() {
  int *earlier = device_zeros(), *data = device_zeros();
  dependent<<<1, 32, 0, after_event_of_launch(cudaLaunchAttributeLaunchCompletionEvent, earlier, data)>>>(
      fixed ? earlier : data, true);
}

void edge(cudaGraphEdgeData kind, bool waits) {
  int* data = device_zeros();
  const cudaGraph_t graph = new_graph();
  const cudaGraphNode_t first = add_kernel(graph, fill, data, 1),
                        second = add_kernel(graph, dependent, data, waits);
  CUDA(cudaGraphAddDependencies(graph, &first, &second, &kind, 1));
  CUDA(cudaGraphLaunch(instantiate(graph), nullptr));
  fetch(data);
}

void programmatic_edge() {
  edge({cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic}, fixed);
}

void launch_completion_edge() {
  edge(fixed ? cudaGraphEdgeData{} : cudaGraphEdgeData{cudaGraphKernelNodePortLaunchCompletion}, true);
}

}  // namespace

int main(int argc, char** argv) {
  return run_case(
      argc, argv,
      {CASE(choices), CASE(nested_loops), CASE(race_in_body), CASE(unset_condition), CASE(programmatic_event),
       CASE(launch_completion_event), CASE(programmatic_edge), CASE(launch_completion_edge)});
}
