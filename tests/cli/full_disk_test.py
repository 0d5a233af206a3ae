"""A full disk cuts several files of a real run at once. That adds no finding but the damage."""
import random

from harness import ROUNDS, Case, report

ARCHIVES = ["blocking", "nonblocking", "requests", "communicators", "collectives", "numbered",
            "paused", "probes", "shmem", "stalls"]


def complaints(whole):
    return {finding["rule"] for finding in whole["findings"]
            if finding["severity"] != "note" and finding["family"] != "coverage"}


class FullDisk(Case):
    def test_seeded_cuts(self):
        choice = random.Random(ROUNDS)
        for name in ARCHIVES:
            archive = self.copy_of(name)
            allowed = complaints(report(archive))
            sound = {path: path.read_bytes() for path in sorted(archive.glob("*/*.evt"))}
            for _ in range(4 * ROUNDS):
                cuts = {path: choice.randrange(len(sound[path]))
                        for path in choice.sample(list(sound), choice.randint(1, 4))}
                for path, content in sound.items():
                    path.write_bytes(content[:cuts.get(path)])
                with self.subTest(archive=name, cuts={p.name: size for p, size in cuts.items()}):
                    whole = report(archive)
                    self.assertLessEqual(complaints(whole), allowed)
                    self.assertEqual([(finding["cause"], finding["count"])
                                      for finding in whole["findings"]
                                      if finding["rule"] == "damaged-archive"],
                                     [("truncated", len(cuts))])
