"""The package as users get it, in a directory of their own."""

import os
import subprocess
import sysconfig
import venv

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.system


@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_an_installed_package_runs_anywhere(tmp_path, source):
    home, work = tmp_path / "environment", tmp_path / "work"
    work.mkdir()
    venv.create(home, with_pip=True)
    subprocess.run([home / "bin/pip", "install", "-q", "--no-deps", source], check=True)
    # The dependencies are borrowed. A plain path runs no .pth file, so the checkout stays unseen.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert (packages / "rlharness/py.typed").exists()

    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    where = [home / "bin/python", "-c", "import rlharness; print(rlharness.__file__)"]
    assert subprocess.check_output(where, cwd=work, env=env, text=True).startswith(str(home))
    sweep = [home / "bin/rlharness", "-m", "algo=sarsa,dyna_q", "episodes=20"]
    assert "Verdict" in subprocess.check_output(sweep, cwd=work, env=env, text=True)
    assert [path.name for path in work.iterdir()] == ["outputs"]
