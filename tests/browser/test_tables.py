from playwright.sync_api import expect


def test_tables_are_offered_added_and_opened_on_the_board(screen, files, titanic, tmp_path):
    rows = titanic.rows.iloc[1::40]
    rows.to_csv(tmp_path / "test.csv", index=False)
    rows.drop(columns="survived").to_csv(tmp_path / "later.csv", index=False)
    page = screen.open("?methods=").page
    screen.upload(files / "people.csv", files / "glm.joblib")
    key = screen.parameter("example")
    assert "test.csv fits “people" in screen.upload(tmp_path / "test.csv", tmp_path / "later.csv")
    page.get_by_role("group", name="test.csv").get_by_role("button", name="Add it").click()
    tables = page.locator("#workspace-tables")
    expect(tables).to_contain_text(f"on {len(rows)} rows")
    training = tables.get_by_role("checkbox", name="These are the training rows").first
    training.click()
    expect(training).to_be_checked()
    with screen.changing():
        page.get_by_role("button", name="Start a new workspace").click()
    expect(page.get_by_label("Workspace name")).to_have_value("later")
    screen.open(f"?example={key}&page=data")
    expect(page.locator(".ask")).to_have_count(0)
    with screen.changing():
        page.get_by_role("link", name="Open test on the board").click()
    expect(screen.card("shapley").locator(".footer")).to_contain_text(f"{len(rows)} rows")
