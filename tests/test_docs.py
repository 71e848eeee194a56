"""The manual against the code."""

import re
from typing import get_args

import pytest
from ruamel.yaml import YAML

from winning_tickets.cluster.site import Site
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.config.schema import Section
from winning_tickets.config.study import Config
from winning_tickets.config.training import TrainingSettings
from winning_tickets.plan.exhibits import EXHIBITS
from winning_tickets.plan.series import check_methods

DOCS = WORKFLOW / "docs"


def settings_of(section, prefix=""):
    """The default of every key. `pruning.training` has the keys of `training`."""
    for name, field in section.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        inner = next((k for k in kinds if isinstance(k, type) and issubclass(k, Section)), None)
        if (
            inner
            and name not in ("datasets", "unlabelled")
            and (inner is not TrainingSettings or prefix + name == "training")
        ):
            yield from settings_of(inner, f"{prefix}{name}.")
        else:
            is_plain = not (inner or field.is_required())
            yield prefix + name, field.default if is_plain else None


def test_the_config_reference_has_every_key_with_its_default():
    tables = re.findall(r"\| Key \| Default .*?\n\n", (DOCS / "config.md").read_text(), re.DOTALL)
    rows = re.findall(r"^\| `([\w.]+)` \| (?:`(.+?)`)?", "".join(tables), re.MULTILINE)
    documented = {key: YAML(typ="safe").load(default) for key, default in rows}
    defaults = dict(settings_of(Config)) | {"figures.width": "two_columns"}
    assert documented == {key: None if value == {} else value for key, value in defaults.items()}


def test_the_cluster_page_has_every_key_of_a_site():
    text = (DOCS / "cluster.md").read_text()
    keys = [key for key, _ in settings_of(Site) if not key.startswith("prepare.")]
    assert [key for key in keys if f"`{key}`" not in text] == []


def test_the_rule_graph_has_every_rule_with_a_step():
    graph = (DOCS / "architecture.md").read_text().split("```")[1]
    rules = "".join(path.read_text() for path in WORKFLOW.glob("rules/*.smk"))
    working = re.findall(r"^rule (\w+):\n(?:    .*\n)*?    shell:", rules, re.MULTILINE)
    working += re.findall(r"^use rule \w+ as (\w+)", rules, re.MULTILINE)
    assert [name for name in working if name not in graph] == []


def test_the_architecture_names_only_files_that_exist():
    named = re.findall(r"`([\w/]+\.(?:py|smk))`", (DOCS / "architecture.md").read_text())
    files = [
        f"/{path}"
        for top in ("workflow_scripts", "rules", "tests", "benchmarks")
        for path in (WORKFLOW / top).rglob("*.*")
    ]
    assert len(named) > 30
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []


def test_the_outputs_name_every_table_and_figure():
    text = (DOCS / "outputs.md").read_text()
    assert [exhibit.name for exhibit in EXHIBITS if f"| `{exhibit.name}` |" not in text] == []


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in [WORKFLOW / "README.md", *DOCS.glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            if not target.exists() or anchor not in ["", *anchors]:
                broken.append((page.name, file, anchor))
    assert broken == []


@pytest.mark.parametrize("page", ["criteria.md", "tasks.md", "shrinking.md"])
def test_the_configs_in_the_manual_are_accepted(page):
    blocks = re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    for settings in YAML(typ="safe").load_all("---\n".join(blocks)):
        has_data = settings.keys() & {"data", "datasets"}
        config = Config.check(settings if has_data else settings | {"data": {"path": "a"}}, page)
        check_methods(config.pruning)
    assert blocks
