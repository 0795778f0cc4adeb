import re
import sys

import pytest
from helpers import DATA, ROOT, run

PAGES_WITH_PYTHON = [page for page in sorted(ROOT.glob("docs/*.md")) if "```python" in page.read_text()]


@pytest.mark.slow
def test_a_saved_policy_plays_a_game():
    output, _ = run([sys.executable, ROOT / "examples/play_a_saved_policy.py", DATA / "format_1/ppo"])
    assert output.startswith("After 12 steps:")
    assert "\nscore [" in output


@pytest.mark.slow
def test_the_step_runs_under_jit_and_pmap():
    output, _ = run([sys.executable, ROOT / "examples/jit_and_pmap.py"])
    assert re.fullmatch(
        r"jit:  768 steps, entropy [\d.]+\npmap: 768 steps, entropy [\d.]+, replicas agree: True\n", output
    )


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES_WITH_PYTHON, ids=lambda page: page.name)
def test_the_python_in_the_docs_runs(page, tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/a").symlink_to(DATA / "format_1/ppo")
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert run([sys.executable, "-c", "\n".join(blocks)])[1] == ""
