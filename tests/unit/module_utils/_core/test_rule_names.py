from support import rule_names


def test_the_table_of_rule_names_is_current():
    assert rule_names.PATH.read_text() == rule_names.source(), "run: make generated"
