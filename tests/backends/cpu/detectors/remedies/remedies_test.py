"""Each subject gets the edits that its comments mark. Made in the source, they leave it clean."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("subjects.cu")
LINES = SOURCE.read_text().splitlines()
BUILT = Path(os.environ["BUILT"])
# What a user would write for the edits that come without code.
BY_HAND = {
    "out[threadIdx.x % 4] += 2;": "atomicAdd(&out[threadIdx.x % 4], 2);",
    "*cursor = slot + 1;": "slot = atomicAdd(cursor, 1);",
    "int slot = *cursor;": "int slot;",
    "if (value > *best) *best = value;": "atomicMax(best, value);",
    "int step = blockDim.x / 2; step > 0; step /= 2)": "int step = blockDim.x / 2; step > 0; step /= 2) {",
    "out[threadIdx.x + step] + 1;": "out[threadIdx.x + step] + 1; __syncthreads(); }",
    "bins[threadIdx.x / 32] += threadIdx.x;": "atomicAdd(&bins[threadIdx.x / 32], threadIdx.x);",
    "atomicAdd_block(": "atomicAdd(",
    "fill<<<1, threads, 0, one>>>(out, 1);": "wait_for(other, one); fill<<<1, threads, 0, one>>>(out, 1);",
    "fill<<<1, threads, 0, other>>>(": "wait_for(one, other); fill<<<1, threads, 0, other>>>(",
    "cudaFreeAsync(buffer, one);": "wait_for(other, one); cudaFreeAsync(buffer, one);",
}


def marked_edits():
    subjects = {}
    for number, line in enumerate(LINES, 1):
        if line.startswith("// subject "):
            edits = subjects[line.split()[-1]] = set()
        elif subjects and "// fix: " in line:
            edits |= {(number, *edit.split()) for edit in line.split("// fix: ")[1].split(", ")}
    return subjects


def check(program, subject, *flags):
    command = [os.environ["RUNNER"], "check", "--backend", "cpu", "--json", "-", *flags, "--", program, subject]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=200)
    return json.loads(done.stdout)


def edits_of(result):
    remedies = [finding["remedy"] for finding in result["findings"] if "remedy" in finding]
    return [edit for remedy in remedies if remedy["verified"] for edit in remedy["edits"]]


class Remedies(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.results = {subject: check(BUILT / "subjects", subject) for subject in marked_edits()}

    def test_each_subject_gets_its_edits_and_no_other(self):
        for subject, wanted in marked_edits().items():
            with self.subTest(subject):
                result = self.results[subject]
                self.assertEqual(result["verdict"], "findings")
                self.assertEqual({(e["line"], e["place"], e["action"]) for e in edits_of(result)}, wanted)

    def test_the_edited_source_is_clean(self):
        lines = list(LINES)
        edits = [edit for result in self.results.values() for edit in edits_of(result) if "code" in edit]
        insertions = dict.fromkeys((e["line"] - (e["place"] == "before"), e["code"]) for e in edits)
        for above, code in sorted(reversed(insertions), key=lambda insertion: -insertion[0]):
            lines.insert(above, code)
        text = "\n".join(lines)
        for old, new in BY_HAND.items():
            self.assertIn(old, text)
            text = text.replace(old, new)
        with tempfile.TemporaryDirectory() as folder:
            source, program = Path(folder) / "edited.cu", Path(folder) / "edited"
            source.write_text(text)
            flags = ["-std=c++20", "-arch=compute_90", "-cudart=shared", "-lineinfo"]
            subprocess.run([os.environ["NVCC"], *flags, source, "-o", program], check=True)
            for subject in (subject for subject, edits in marked_edits().items() if edits):
                with self.subTest(subject):
                    self.assertEqual(check(program, subject, "--runs", "2")["verdict"], "clean")

    def test_where_no_edit_works_the_advice_says_what_is_wrong(self):
        for subject, words in {
            "one_element_for_two": "an index of its own",
            "only_in_a_branch": "not all threads would reach them",
            "across_blocks": "split the launch",
        }.items():
            (finding,) = self.results[subject]["findings"]
            self.assertIn(words, finding["advice"])
            self.assertNotIn("__sync", finding["advice"])

    def test_stores_that_the_compiler_has_merged_have_a_line_of_their_branch(self):
        accesses = [each for one in self.results["merged_stores"]["findings"] for each in one["locations"][:2]]
        self.assertEqual([each["text"] for each in accesses if "tile[" not in each["text"]], [])

    def test_a_hand_over_names_its_flag_and_advises_no_atomic(self):
        (finding,) = self.results["lock"]["findings"]
        flags = {each["role"]: each["text"] for each in finding["locations"]}
        self.assertIn("atomicExch", flags["flag set"])
        self.assertIn("atomicCAS", flags["flag seen"])
        self.assertNotIn("atomic", finding["advice"])

    def test_a_large_launch_is_tried_in_part_and_says_so(self):
        self.assertRegex(self.results["large_grid"]["findings"][0]["remedy"]["text"], r"on \d of the blocks")

    def test_the_program_sees_nothing_of_the_trials(self):
        def run(*flags):
            command = [os.environ["RUNNER"], "check", "--backend", "cpu", *flags, BUILT / "subjects", "ticket"]
            return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=200)

        with_trials, without = run(), run("--no-remedies")
        self.assertRegex(with_trials.stdout, r"\Athe last block\n\d+\nok\n\Z")
        self.assertEqual(with_trials.stdout, without.stdout)
        self.assertIn("fix: ", with_trials.stderr)
        self.assertNotIn("fix: ", without.stderr)

    def test_a_load_that_overtakes_a_store_gets_a_fence_between_them(self):
        result = check(BUILT.parent / "stale_loads", "peterson", "--runs", "8")
        (edit,) = edits_of(result)
        self.assertIn("a load overtook the store", result["findings"][0]["advice"])
        self.assertEqual((edit["action"], edit["place"]), ("insert-fence", "after"))
        self.assertIn("turn).store", Path(edit["file"]).read_text().splitlines()[edit["line"] - 1])

    def test_hoppers_rules_get_their_waits_and_fences(self):
        for program, rule, words in [
            ("clusters", "peer_may_have_exited", r"this_cluster\(\).sync\(\) after"),
            ("clusters", "block_barrier_for_a_cluster", r"this_cluster\(\).sync\(\) before"),
            ("tensor_copies", "later_load_frees_no_source", "wait_group.read 0 before"),
            ("warpgroups", "tile_refilled_one_group_early", "wgmma.wait_group 0 before"),
            ("warpgroups", "product_without_proxy_fence", "fence.proxy.async after"),
        ]:
            with self.subTest(rule):
                remedy = check(BUILT.parent / program, rule)["findings"][0]["remedy"]
                self.assertTrue(remedy["verified"])
                self.assertRegex(remedy["text"], words)


if __name__ == "__main__":
    unittest.main()
