"""The TextMate grammar's patterns, as far as Python's engine reads them alike."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
GRAMMAR = json.loads((ROOT / "tools/editor/cdo.tmLanguage.json").read_text())


def first_scope(line):
    for rule in GRAMMAR["patterns"]:
        if "captures" in rule and re.match(rule["match"], line):
            return rule["captures"]["1"]["name"]


def test_every_keyword_of_the_lexer_is_one_unless_it_is_assigned():
    keywords = re.findall(r'"(\w+)"', re.search(r"kKeywords\{.*?\}", (ROOT / "grammar/parse.h").read_text(), re.S)[0])
    assert len(keywords) > 10
    for keyword in keywords:
        assert first_scope(f"  {keyword.upper()} x") in ("keyword.control.cdo", "storage.type.cdo")
        assert first_scope(f"{keyword} = 1") == "variable.other.cdo"
    assert first_scope("ending a b") == "support.function.statement.cdo"
