import json
import subprocess

from tests.servers.worker import DECIBAN, ROOT


def test_the_demo_catches_most_of_what_is_bad_with_no_server():
    done = subprocess.run([*DECIBAN, "demo", "--json"], cwd=ROOT, capture_output=True, check=True)
    for summary in json.loads(done.stdout).values():
        assert summary["caught"] > max(summary["alerts"], summary["bad"]) / 2
        assert all(record["reasons"] for _, record in summary["examples"])
