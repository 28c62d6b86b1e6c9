from playwright.sync_api import expect


def test_a_chance_of_a_fifth_is_log_odds_of_a_quarter_and_the_raw_score_has_its_own_name(screen):
    page = screen.open("?example=wine&observations=Row 2&models=rf&class=B&methods=break_down").page
    for scale, words, value in [
        ("Log-odds", "log-odds of", "rf −1.39"),
        ("Raw score", "raw score for", "rf 4.37"),
        ("Chance", "chance of", "rf 20%"),
    ]:
        with screen.changing():
            page.get_by_text(scale, exact=True).click()
        expect(page.locator(".prediction h1")).to_contain_text(words)
        expect(page.locator(".prediction")).to_contain_text(value)
