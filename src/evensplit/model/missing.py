"""The ways in which people and programs write that there is no value, in lower case."""

_WRITTEN = ("", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "\\n")
_MARKS = ("?", "-", "--", ".")
_SPREADSHEET_ERRORS = ("#n/a", "#na", "#div/0!", "#value!", "#num!", "#null!", "#ref!")
MISSING_WORDS = (*_WRITTEN, *_MARKS, *_SPREADSHEET_ERRORS)
