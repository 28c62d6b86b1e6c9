"""The board's settings are stored like observations."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from whyboard.components.workspaces import archive, changes, receiving
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.components.workspaces.settings import BoardSettings
from whyboard.explain import InputError


@pytest.fixture
def stored(tmp_path):
    table = io.BytesIO(b"a,b\n1,2\n3,5\n")
    return receiving.receive(WorkspaceRegistry([], tmp_path), table, "t.csv", None, "")[0]


def with_cohort(name):
    return lambda old: old.model_copy(update={"cohorts": {**old.cohorts, name: "a>1"}})


def test_two_servers_lose_none_of_each_others_settings_and_load_nothing_again(stored, tmp_path):
    other, loaded = WorkspaceRegistry([], tmp_path), stored.load()
    examples = [WorkspaceRegistry([], tmp_path).observations.of("titanic") for _ in range(2)]
    for stores in [stored, other.stored(stored.key)], examples:
        # A change that is under way holds none of them up.
        with stored.changing(), ThreadPoolExecutor(4) as pool:
            saves = [
                pool.submit(stores[n % 2].save_settings, with_cohort(f"c{n}")) for n in range(8)
            ]
            assert [save.result(30) for save in saves] == [None] * 8
        stored.refresh()
        assert set(stores[0].settings.cohorts) == {f"c{n}" for n in range(8)}
    assert stored.load() is loaded


def test_settings_outlast_changes_and_travel_in_an_export_even_if_they_no_longer_fit(
    stored, tmp_path
):
    settings = BoardSettings(threshold=0.1, threshold_class="gone", cohort="x>1", table="gone")
    before = stored.current
    stored.save_settings(lambda old: settings)
    stored.commit(before.but(title="Changed meanwhile"))
    changes.choose_target(stored, "b")
    with archive.export(stored.folder, stored.current) as file:
        elsewhere = WorkspaceRegistry([], tmp_path / "elsewhere")
        imported, _ = receiving.receive(elsewhere, file, "t.whyboard", None, "")
    assert (imported.settings, imported.load().y.name) == (settings, "b")


def test_a_setting_that_could_not_be_read_again_is_refused(stored, tmp_path):
    for store in stored, WorkspaceRegistry([], tmp_path).observations.of("titanic"):
        with pytest.raises(InputError, match="cannot be saved: threshold"):
            store.save_settings(lambda old: old.model_copy(update={"threshold": 10}))
        assert store.settings == BoardSettings()
