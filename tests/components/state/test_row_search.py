import pytest
from whyboard.components.state.row_search import search
from whyboard.explain import InputError


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("male", "gender == 'male'"),
        ("FEM 1st cher", "gender == 'female' and `class` == '1st' and embarked == 'Cherbourg'"),
        ("age >= 60 survived=yes", "age >= 60 and survived == 'yes'"),
        ('siblings>2 class="3rd"', "sibsp > 2 and `class` == '3rd'"),
        ("crew", "`class`.str.endswith('crew')"),
        ("62", "age == 62 or index == 61"),
        ("Row 62", "index == 61"),
        ("age=>60", "age >= 60"),
        ("age =< 1,5", "age <= 1.5"),
        ("age≥6e1 class!=1st", "age >= 60 and `class` != '1st'"),
        ("age==60 sibsp>−1", "age == 60"),
        ("age<12,749", "age < 12749"),
        ("row 1,500", "index == 1499"),
        ("age>", "age > 0"),
        ("((", "age < 0"),
    ],
)
def test_search_finds_what_a_query_would(workspaces, titanic, text, query):
    assert list(search(workspaces["titanic"], text)) == list(titanic.rows.query(query).index)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hat=1", "No column"),
        ("class>1", "with ="),
        ("age>old", "a number"),
        ("age=1/2", "a number"),
        ("age>>60", "no condition"),
        ("age>60<70", "“<70” is no condition"),
    ],
)
def test_a_bad_condition_is_explained(workspaces, text, message):
    with pytest.raises(InputError, match=message):
        search(workspaces["titanic"], text)
