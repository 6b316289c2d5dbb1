// Prints what the device answers for matrices and tensor copies.
// usage: hopper_answers PART [all]. A GPU's output for each part is kept in ../recorded/PART.txt.
#include <string_view>

#include "matrices.cuh"
#include "tensors.cuh"

int main(int argc, char** argv) {
  const std::pair<std::string_view, void (*)()> parts[] = {
      {"matrix-moves", print_movements},
      {"mma", print_mma},
      {"wmma", print_wmma},
      {"wgmma", print_wgmma},
      {"tensor-copies", [] { print_tensor_copies(), print_refusals(); }},
      {"bulk-reductions", print_bulk_reductions}};
  prints_all = argc == 3;
  for (const auto& [name, print] : parts) {
    if (argc < 2 || argv[1] != name) continue;
    print();
    return 0;
  }
  std::fprintf(stderr, "hopper_answers: name a part\n");
  return 2;
}
