import tomllib

from packaging.requirements import Requirement

from winning_tickets.commands.run import WORKFLOW


def test_the_package_has_a_range_round_each_pinned_version():
    declared = tomllib.loads((WORKFLOW / "pyproject.toml").read_text())["project"]["dependencies"]
    ranges = {requirement.name: requirement.specifier for requirement in map(Requirement, declared)}
    lines = (WORKFLOW / "envs/requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert [pin.name for pin in pins] == list(ranges)
    assert [pin.name for pin in pins if not pin.specifier] == ["pip"]
    for pin in pins:
        assert all(exact.version in ranges[pin.name] for exact in pin.specifier), pin
        assert "==" not in str(ranges[pin.name])
