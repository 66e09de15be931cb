"""Numbers that are typed as words, in English, Japanese and Chinese."""

import re

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {
    **{word: number for number, word in enumerate(f"{_ONES} {_TEENS}".split(), 1)},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
}
_ENGLISH = re.compile(
    rf"\b(?:{_TENS.replace(' ', '|')})[- ](?:{_ONES.replace(' ', '|')})\b"
    rf"|\b(?:{'|'.join(_NUMBERS)})\b"
)
_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "兩": 2}
_DIGIT = f"[{''.join(_DIGITS)}]"
# Not the numeral of a weekday, as in 周五十一点, or of the word 一昨日.
_HAN = re.compile(rf"(?<![周週期拜])(?:({_DIGIT})?十({_DIGIT})?|(?!一昨)({_DIGIT}))")
_UNIT = "(?:second|sec|minute|min|hour|hr|day|week|month|year)s?"
_IDIOMS = [
    (re.compile(idiom), figures)
    for idiom, figures in (
        (r"\b(?:a )?quarter (?:of an )?hour\b|(?<![0-9点點])1刻[钟鐘]", "15 min"),
        (r"\b(?:a )?half[- ](?:an )?hour\b|(?<![0-9个個])半[个個]?小[时時]", "30 min"),
        (r"\b(?:a |1 )?fortnight\b", "2 weeks"),
        (rf"\ban?(?= {_UNIT}\b)", "1"),
        (rf"(?<=[0-9]) and a half( {_UNIT})\b", r".5\1"),
        (rf"(?<=[0-9])( {_UNIT}) and a half\b", r".5\1"),
        (r"(?<=[0-9])(?:時間半|[个個]半小[时時])", ".5h"),
        (r"(?<=[点點])1刻", "15分"),
        (r"(?<=[点點])3刻", "45分"),
    )
]


def in_figures(text: str) -> str:
    """Plain text with `two hours`, `half an hour` and `十五分` written in digits."""
    text = _HAN.sub(_han, _ENGLISH.sub(_english, text))
    for idiom, figures in _IDIOMS:
        text = idiom.sub(figures, text)
    return text


def _english(number: re.Match[str]) -> str:
    return str(sum(_NUMBERS[word] for word in re.split("[- ]", number[0])))


def _han(number: re.Match[str]) -> str:
    if number[3]:
        return str(_DIGITS[number[3]])
    return f"{_DIGITS.get(number[1], 1)}{_DIGITS.get(number[2], 0)}"
