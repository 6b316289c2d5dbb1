#include "running.hpp"

using namespace heisen;
using namespace heisen::running;

TEST_CASE("arrays are copied and viewed, and refused as on a GPU") {
  for (const char* name : {"copies_and_views", "refusals"}) expect_clean(run({"textures", name}));
}

TEST_CASE("the checks reach through textures and surfaces") {
  const Hazards textures{"textures", "textures.cu"};
  textures.expect("buffer_too_short", Kind::out_of_bounds);
  textures.expect("copy_too_wide", Kind::out_of_bounds);
  textures.expect("written_texture", Kind::global_race);
  textures.expect("surface_race", Kind::global_race);
  textures.expect_at("the fetch", "unwritten_neighbour", Kind::uninitialized_read);
  textures.expect_at("the fetch", "freed_array", Kind::use_after_free);
  textures.expect_at("the fetch", "destroyed_texture", Kind::use_after_free);
  textures.expect_at("the fetch", "plane_of_buffer", Kind::out_of_bounds);
  textures.expect_at("the fetch", "copy_beside_fetch", Kind::stream_race);
  textures.expect_at("the store", "outside_surface", Kind::out_of_bounds);
  textures.expect_at("the store", "surface_by_elements", Kind::misaligned_access);
}
