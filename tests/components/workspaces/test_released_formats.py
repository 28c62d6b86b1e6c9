"""What a release stored opens whole. The files are described in tests/fixtures/README.md."""

import json
import shutil
from pathlib import Path

import pytest
from pytest import approx
from visiting import Visitor, server_for
from whyboard.components.workspaces import model_changes, receiving
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.components.workspaces.settings import BoardSettings

FIXTURES = Path(__file__).parents[2] / "fixtures"
EXPECTED = json.loads((FIXTURES / "workspace_format_1" / "expected.json").read_text("utf-8"))


def on_disk(release, folder):
    registry = WorkspaceRegistry([], shutil.copytree(release / "home", folder))
    [key] = registry
    return registry, registry.stored(key)


def exported(release, folder):
    registry = WorkspaceRegistry([], folder)
    with (release / "exported.whyboard").open("rb") as file:
        return registry, receiving.receive(registry, file, "exported.whyboard", None, "")[0]


@pytest.mark.parametrize("source", [on_disk, exported])
@pytest.mark.parametrize("version", [1, 2])
def test_a_workspace_of_an_earlier_format_opens_whole(version, source, tmp_path):
    registry, stored = source(FIXTURES / f"workspace_format_{version}", tmp_path / "home")
    # Under another scikit-learn, each model takes the click that sets up its own version.
    for model in stored.load().models:
        if model.need == "libraries":
            model_changes.fetch_libraries(stored, model.record.label)
    workspace, loaded = stored.workspace, stored.load()
    assert [model.problem for model in loaded.models] == ["", "", ""]
    assert (workspace.title, workspace.name_of(1)) == (EXPECTED["title"], "Zoë 1")
    assert loaded.y.name == "Survived"
    assert loaded.reading.frame.iloc[1].map(str).to_dict() == EXPECTED["first_row"]
    assert {n: [v.label, v.kind] for n, v in workspace.variables.items()} == EXPECTED["variables"]
    assert list(workspace.rows) == EXPECTED["held_out"]
    assert stored.observations == {"Rose, old": EXPECTED["observation"]}
    assert list(workspace.models) == list(EXPECTED["models"])
    for label, expected in EXPECTED["models"].items():
        ex = workspace.models[label].explainer()
        assert ex.predict(EXPECTED["observation"])[0] == approx(expected["prediction"], abs=1e-12)
        assert ex.baseline == approx(expected["baseline"], abs=1e-12)
    address = r"?observations=Rose\, old&models=glm,bare,cart&methods=shapley"
    visitor = Visitor(server_for(registry), address)
    assert visitor.settle()["cards"]["shapley"]["state"] == "ready"
    assert "Rose, old" in visitor.charts["shapley"]["sentence"]


def test_saving_a_setting_keeps_all_that_format_2_and_the_first_observation_file_held(tmp_path):
    registry, stored = on_disk(FIXTURES / "workspace_format_2", tmp_path / "home")
    paths = [stored.folder.directory / "workspace.json", registry.observations.path]
    released = (FIXTURES / "workspace_format_2" / path.relative_to(tmp_path) for path in paths)
    before = [json.loads(path.read_bytes()) for path in released]
    for store in stored, registry.observations.of("titanic"):
        assert store.settings == BoardSettings()
        store.save_settings(lambda settings: BoardSettings(threshold=0.1))
        assert store.settings.threshold == 0.1
    after = [json.loads(path.read_bytes()) for path in paths]
    assert [content.pop("version") for content in before + after] == [2, 1, 3, 2]
    # The bin may have been emptied by now.
    del before[0]["removed"]
    for old, new in zip(before, after, strict=True):
        assert {name: new[name] for name in old} == old
    assert after[1]["workspaces"]["titanic"]["Rose, old"]["age"] == 84
