import pytest
from owners import NUMBERS, loans, outputs, save
from playwright.sync_api import expect
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

X, Z = loans(200)
PRICE = 500 + 40 * Z
CSV = X.assign(price=PRICE).to_csv(index=False)


def drop(screen, path):
    """As from a file manager, through the browser's own drag and drop."""
    page = screen.page
    page.evaluate("document.getElementById('upload').dataset.busy = 'chosen'")
    devtools = page.context.new_cdp_session(page)
    for kind in "dragEnter", "dragOver", "drop":
        dragged = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        devtools.send(
            "Input.dispatchDragEvent", {"type": kind, "x": 700, "y": 400, "data": dragged}
        )
    page.wait_for_selector("#upload[data-busy=false]")
    verdicts = page.locator("#upload-lines").inner_text()
    page.locator("#upload-close").click()
    screen.settle()
    return verdicts


def first_prediction(screen):
    with screen.changing() as page:
        page.get_by_role("button", name="Open the board").click()
    return pytest.approx(float(page.locator(".numbers .number b").first.inner_text()), abs=0.6)


def test_a_dropped_folder_becomes_a_board_in_the_tables_own_units(screen, tmp_path):
    scaler = StandardScaler().fit(X[NUMBERS])
    model = LinearRegression().fit(rows := scaler.transform(X[NUMBERS]), PRICE)
    folder = save(tmp_path, model=model, scaler=scaler, app_py="import flask\n")
    (folder / "data").mkdir()
    (folder / "data" / "loans.csv").write_text(CSV)
    verdicts = drop(screen.open("?methods="), folder)
    assert "loans.csv: 200 rows" in verdicts
    assert "app.py was not added" in verdicts
    expect(screen.page.locator(".steps")).to_contain_text(
        "Scale with the StandardScaler in scaler.pkl"
    )
    assert outputs(model, rows)[0] == first_prediction(screen)
    expect(screen.page.get_by_label("age", exact=True)).to_have_value(str(X.age[0]))


def test_a_guess_gives_no_board_until_it_is_accepted_and_can_be_corrected(screen, tmp_path):
    rows = X[NUMBERS].assign(home=X.home.map({"family": 0, "own": 1, "rent": 2}))
    model = LinearRegression().fit(rows, PRICE)
    page = screen.open("?methods=").page
    screen.upload(*save(tmp_path, model=model, loans_csv=CSV).iterdir())
    expect(page.locator(".steps .guess")).to_contain_text("alphabetical order")
    assert not page.get_by_role("button", name="Open the board").count()
    page.get_by_role("button", name="Accept the guess").click()
    assert outputs(model, rows)[0] == first_prediction(screen)

    with screen.changing():
        page.get_by_role("button", name="Data & models").click()
    step = page.locator(".steps li").first
    step.get_by_text("Change", exact=True).click()
    step.get_by_role("textbox").fill("home = codes(home, {'family': 7, 'own': 7, 'rent': 7})")
    step.get_by_role("button", name="Save the step").click()
    expect(step.locator(".source")).to_have_text("yours")
    expect(page.locator("#preparation-0 table").last.locator("tbody td").nth(3)).to_have_text("7")
    assert outputs(model, rows.assign(home=7))[0] == first_prediction(screen)
