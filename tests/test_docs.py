"""The manual's commands, snippets, configs and links work as written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from studio.cli.reference import reference
from studio.experiments.design import read_design
from studio.files import resource
from tests.formats import samples

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.S | re.M)


def commands(page):
    lines = (shlex.split(line, True) for block in blocks(page, "sh") for line in block.splitlines())
    return [words[1:] for words in lines if len(words) > 1 and words[0] == "lander-studio"]


def python(*arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands(page, tmp_path):
    layers = samples.flying_layers("tanh")
    (tmp_path / "ppo-LunarLander-v2.zip").write_bytes(samples.sb3(samples.ppo_state(layers)))
    (tmp_path / "checkpoint.pth").write_bytes(samples.torch_zip(samples.state_dict(layers)))
    shutil.copytree(resource("templates"), tmp_path, dirs_exist_ok=True)
    for words in commands(page):
        trains = words[0] in ("train", "sweep", "resume")
        if trains and not {"--iterations", "--until"} & set(words):  # Whole budgets take minutes.
            words += ["--iterations", "2", *["--episodes", "40"] * ("--episodes" in words)]
        python("-m", "studio", *words, folder=tmp_path)
        assert "--out" not in words or (tmp_path / words[words.index("--out") + 1]).exists()


SNIPPETS = [
    code
    for page in PAGES
    if page not in ("own-code.md", "experiments.md")
    for code in blocks(page, "python")
]


@pytest.mark.parametrize("snippet", SNIPPETS, ids=range(len(SNIPPETS)))
def test_snippets(snippet, tmp_path):
    if "stable_baselines3" in snippet:  # It needs torch, which the tests do not install.
        pytest.importorskip("stable_baselines3")
    python("-c", snippet, folder=tmp_path)


def test_the_experiments_snippet(tmp_path):
    (snippet,) = blocks("experiments.md", "python")
    python("-c", snippet, folder=tmp_path)
    assert "population 64" in (tmp_path / "sizes.md").read_text("utf-8")


def test_the_examples_of_own_code_are_the_templates():
    templates = [path.read_text("utf-8") for path in sorted(resource("templates").glob("*.py"))]
    assert blocks("own-code.md", "python") == templates
    assert all(len(text.splitlines()) < 40 for text in templates)


def test_configs(tmp_path):
    counts = []
    for config in *blocks("files.md", "toml"), *blocks("experiments.md", "toml"):
        (path := tmp_path / "config.toml").write_text(config)
        counts.append(read_design(path).runs)
    assert counts == [1, 20]


def test_the_options_page_is_current():
    assert PAGES["options.md"].read_text("utf-8") == reference(), "Run `make docs`."


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for name, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")
    ):
        target = PAGES[page].parent / (name or page)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
