"""Java's regular expressions and replacement strings, as Norconex files hold them, translated for `re`."""

import re

_POSIX_CLASSES = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "ASCII": r"\x00-\x7f",
    "Alpha": "a-zA-Z",
    "Digit": "0-9",
    "Alnum": "a-zA-Z0-9",
    "Punct": r"!-/:-@\[-`{-~",
    "Graph": "!-~",
    "Print": " -~",
    "Blank": r" \t",
    "Cntrl": r"\x00-\x1f\x7f",
    "XDigit": "0-9a-fA-F",
    "Space": r"\s",
}
_LINE_ENDS = r"\n-\r\x85\u2028\u2029"
_LETTER_CLASSES = {"h": r" \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000", "v": _LINE_ENDS}
_PLAIN_ESCAPES = {"z": r"\Z", "Z": r"(?=\n?\Z)", "e": r"\x1b", "R": rf"(?:\r\n|[{_LINE_ENDS}])"}
_ESCAPE = r"\\(?:Q.*?(?:\\E|\Z)|[pPxNb]\{[^}]*\}|[pPc].|k<\w+>|0(?:[0-3][0-7]{2}|[0-7]{1,2})|.)"
_CLASS_TOKEN = rf"{_ESCAPE}|&&|."
_TOKEN = rf"{_ESCAPE}|\[\^?\]?(?:{_ESCAPE}|[^]\\])*+\]|\(\?<(?=[a-zA-Z])|\(\?[a-zA-Z-]+[:)]|."


def compile_pattern(java: str) -> re.Pattern[str]:
    """Raises ValueError, naming the feature where it has no translation."""
    try:
        return re.compile(_translate(java), re.ASCII)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(getattr(error, "msg", str(error))) from error


def translate_replacement(java: str, pattern: re.Pattern[str]) -> str:
    def translate(token: re.Match[str]) -> str:
        escaped, name, digits = token.groups()
        if escaped:
            return escaped.replace("\\", r"\\")
        if name in pattern.groupindex:
            return rf"\g<{name}>"
        # Java takes as many digits as still name a group.
        for length in range(len(digits or ""), 0, -1):
            if int(digits[:length]) <= pattern.groups:
                return rf"\g<{int(digits[:length])}>{digits[length:]}"
        if name or digits:
            raise ValueError(f"{token[0]} names no group of the pattern")
        raise ValueError(f"a lone {token[0]} must be written \\{token[0]}")

    return re.sub(r"\\(.)|\$\{(\w+)\}|\$([0-9]+)|[$\\]", translate, java, flags=re.DOTALL)


def _translate(java: str) -> str:
    # Java's (?i) holds from where it stands to the end of its group. Python's must enclose what it governs.
    flags_by_group: list[list[str]] = [[]]
    pieces = []
    for token in re.findall(_TOKEN, java, re.DOTALL):
        flags = flags_by_group[-1]
        if re.fullmatch(r"\(\?[a-zA-Z-]+[:)]", token):
            if unknown := re.search("[^ims-]", token[2:-1]):
                raise _unsupported(f"the flag (?{unknown[0]})")
            pieces.append(token[:-1] + ":")
            if token.endswith(")"):
                flags.append(pieces[-1])
            else:
                flags_by_group.append([])
        elif token.startswith("("):
            flags_by_group.append([])
            pieces.append("(?P<" if token == "(?<" else token)
        elif token == ")" and len(flags_by_group) > 1:
            pieces.append(")" * len(flags_by_group.pop()) + ")")
        elif token == "|":
            pieces.append(")" * len(flags) + "|" + "".join(flags))
        elif token.startswith("[") and token != "[":
            pieces.append(_translate_class(token))
        else:
            pieces.append(_translate_escape(token, in_class=False))
    return "".join(pieces) + ")" * len(flags_by_group[0])


def _translate_class(java: str) -> str:
    tokens = re.findall(_CLASS_TOKEN, java[1:], re.DOTALL)
    if "&&" in tokens:
        raise _unsupported("class intersection (&&)")
    if "[" in tokens:
        raise _unsupported("a character class inside another ([a[b]])")
    # Python warns of doubled `|` and `~`, which it may give a meaning one day.
    return "[" + "".join(f"\\{token}" if token in "|~" else _translate_escape(token, in_class=True) for token in tokens)


def _translate_escape(token: str, *, in_class: bool) -> str:
    if len(token) < 2:
        return token
    letter, argument = token[1], token[2:]
    if letter in "pPhHvV":
        members = _LETTER_CLASSES.get(letter.lower()) or _POSIX_CLASSES.get(argument.strip("{}"))
        if members is None:
            raise _unsupported(f"the Unicode property {token}")
        if in_class and letter.isupper():
            raise _unsupported(f"{token} inside a character class")
        return members if in_class else f"[{'^' * letter.isupper()}{members}]"
    match letter:
        case "Q":
            return re.escape(argument.removesuffix(r"\E"))
        case "k" if argument:
            return f"(?P={argument[1:-1]})"
        case "x" if argument:
            return re.escape(chr(int(argument[1:-1], 16)))
        case "0" if argument:
            return re.escape(chr(int(argument, 8)))
        case "c" if argument:
            return re.escape(chr(ord(argument) ^ 64))
    if token in (r"\G", r"\X", r"\b{g}"):
        raise _unsupported(token)
    return _PLAIN_ESCAPES.get(letter, token)


def _unsupported(feature: str) -> ValueError:
    return ValueError(f"{feature} is a Java feature that is not supported")
