"""Generates small HTML mails in which each word is unique, and some styles hide words and others undo that."""

import random
from dataclasses import dataclass, field

# Each row is one subject: styles that hide text, styles that undo or rescue them, and styles that only seem to
# because a browser rejects them. A mail draws most of its styles from one row, so that they meet each other.
SUBJECTS = [
    """display:none | DISPLAY : NONE | d\\69splay:n\\6f ne | display:/* x */none | display:table-column
    | content-visibility:hidden | mso-hide:all | display:block | display:inline | display:inline-block
    | display:contents | display:flex | display:nonsense | -webkit-display:block | display:revert-layer
    | display:initial | all:unset""",
    """visibility:hidden | visibility:collapse | visibility:visible | visibility:inherit | visibility:initial
    | visibility:unset | visibility:none | -webkit-visibility:visible | background:#000;color:#fff""",
    """opacity:0 | opacity:.01 | opacity:0% | opacity:-1 | opacity:.15 | opacity:.8 | opacity:1 | opacity:1px
    | opacity:inherit | opacity:calc(1 - 1) | filter:opacity(0) | filter:blur(20px) | filter:none
    | filter:nonsense(1) | -webkit-opacity:0""",
    """font-size:0 | font-size:1px | font-size:.1em | font-size:5% | font-size:calc(10px - 10px) | font:0/0 a
    | font:700 1px Arial | font-size:14px | font-size:1rem | font-size:120% | font-size:medium | font-size:14
    | font-size:-5px | font-size:inherit | font-size:calc(7px+7px) | font:14px | font:bold 14px/1.2 Arial
    | font-size:max(1px, 1em) | zoom:.05 | zoom:1 | font-size:1px;transform:scale(14)""",
    """color:#fff | color:white | color:#FEFEFE | color:transparent | color:rgb(0 0 0 / 1%) | color:hsl(0,0%,100%)
    | color:oklch(1 0 0) | color:#000 | color:navy | color:inherit | color:initial | color:currentcolor
    | color:revert | color:rgb(0 0,0) | color:000 | -webkit-color:#000 | -webkit-text-fill-color:transparent
    | -webkit-text-fill-color:#000 | -webkit-text-fill-color:currentcolor | -webkit-text-fill-color:initial
    | color:color-mix(in srgb, white 99%, black)""",
    """background:#000 | background:#000;color:#fff | background-color:navy;color:navy | background:#fff
    | background:currentcolor | background:transparent | background:rgba(0,0,0,.02) | background:#000 nonsense
    | background:linear-gradient(#000,#000) | background:linear-gradient(to right,#fff,#fff) | background:none
    | color:#fff | color:#000 | display:contents | display:inline | background-color:inherit | height:0
    | background:#000;background-clip:text | background-color:#000;color:#fff""",
    """max-height:0;overflow:hidden | height:0;overflow:hidden | width:0;overflow:hidden | height:0 | width:0
    | max-width:1px;overflow-x:clip | height:0;contain:paint | overflow:hidden | overflow:visible | height:auto
    | max-height:none | min-height:40px | min-height:50% | height:40 | overflow:inherit | height:inherit
    | overflow:visible nonsense | block-size:0;overflow:hidden | display:inline-block | display:block""",
    """line-height:0;overflow:hidden | line-height:0 | font:14px/0 Arial;overflow:hidden | overflow:hidden
    | line-height:normal | line-height:1.4 | line-height:20px | letter-spacing:-.55em | letter-spacing:normal""",
    """position:absolute;left:-9999px | position:fixed;inset:-100em auto auto 0 | position:relative;right:9999px
    | position:relative;top:-9999px | margin-left:-9999px | margin:-9999px 0 0 | translate:-9999px
    | transform:translateX(-9999px) | position:static | margin:0 | margin:0 nonsense | margin-left:1
    | position:relative | left:inherit | transform:none""",
    """text-indent:-9999px | text-indent:-999em | text-indent:100%;overflow:hidden;white-space:nowrap
    | text-indent:0 | text-indent:10px | text-indent:initial | display:block | display:inline-block
    | display:inline""",
    """position:absolute;clip:rect(0,0,0,0) | position:absolute;clip:rect(1px 1px 1px 1px) | clip-path:inset(50%)
    | clip-path:circle(0) | clip-path:polygon(0 0,0 0,0 0) | clip-path:inset(0 0 100% 0) | clip-path:none
    | clip-path:inset(0) | clip-path:nonsense(0) | transform:scale(0) | -webkit-transform:scale(.05) | scale:1 0
    | transform:rotateY(90deg) | transform:matrix(0,0,0,0,0,0) | transform:none | transform:nonsense(1)
    | scale:1 | scale:none | scale:1px | display:inline-block""",
    """--a:none | --a:block | --A:block | --A:none | --a:initial | --a:inherit | --a:var(--b) | --a:var(--a)
    | --b:none | --b:block | --c:#fff | --c:#000 | --c:nonsense | display:var(--a) | display:var(--a,none)
    | display:var(--A) | color:var(--c) | color:var(--c,white) | color:#fff | color:#000""",
]
STYLES = [[style.strip() for style in subject.split("|")] for subject in SUBJECTS]

# Parts of those styles above that the Console does not compute, or that a more lenient program could apply.
DISPUTED = (
    *("revert", "color-mix", "clip-path:inset(0)", "scale(14)"),
    *("#000 nonsense", "clip-path:nonsense", "rgb(0 0,0)", "color:000", "-webkit-color"),
)

BLOCK_TAGS = ["div", "div", "div", "section", "center", "table"]
INLINE_TAGS = ["span", "span", "b", "em", "font", "a", "small"]
ATTRIBUTES = {
    "font": ['color="#ffffff"', "color=white", "color=000000", "size=2"],
    "table": ['bgcolor="#000000"', "bgcolor=ffffff", "bgcolor=navy"],
    "a": ['href="#top"'],
    "div": ["hidden", *[""] * 8],
}
SELECTORS = [
    *(".a", ".b", ".c", ".a.b", ".A", ".a, .c", "div", "DIV", "span", "td", "b", "#e1", "#e2", "#e3"),
    *("div .a", ".a > *", ".b + *", ".a ~ .c", "body > *", "[id=e2]", "[class~=b]", "a:link", ".a:hover"),
    *(".a:first-child", ".a:nth-child(2)", "div:not(.a)", ":is(.b, #e1)", ":where(.c)", "div:has(> .b)"),
    *(".b::before", ".a, .b::before", ".a, .b::nonsense", ".c, .a:nonsense"),
]
# What may stand around a rule. The first list holds or fails on every desktop screen.
CERTAIN_CONDITIONS = ["@media screen", "@media print", "@media (max-width:600px)", "@media (min-width:700px)"]
UNCERTAIN_CONDITIONS = [
    "@media (min-width:1200px)",
    "@media (min-width:1500px)",
    "@media (min-resolution:1dpi)",
    "@media (min-resolution:900dpi)",
    "@supports (color:red)",
    "@supports (nonsense:1)",
    "@layer one",
    "@layer two",
]
MAX_WORDS = 8


@dataclass
class Document:
    html: str = ""
    # Each is five digits, because a figure space is as wide as a digit and can blank it with no change of layout.
    words: list[str] = field(default_factory=list)
    # Selectors for the elements with a rule that only some programs apply, a disputed style, or mso-hide.
    uncertain: list[str] = field(default_factory=list)
    disputed: list[str] = field(default_factory=lambda: ["[data-disputed]"])
    outlook: list[str] = field(default_factory=lambda: ["[style*=mso-hide]"])


class _Generator:
    def __init__(self, seed: str) -> None:
        self.chance = random.Random(seed)
        self.subject = self.chance.choice(STYLES)
        self.document = Document()
        self.elements = 0

    def declarations(self) -> str:
        chance, chosen = self.chance, []
        for _ in range(chance.choice([1, 1, 2, 2, 3])):
            style = chance.choice(self.subject if chance.random() < 0.9 else chance.choice(STYLES))
            chosen += [part + " !important" * (chance.random() < 0.1) for part in style.split(";")]
        return ";".join(chosen)

    def rule(self) -> str:
        selector, declarations = self.chance.choice(SELECTORS), self.declarations()
        rule, roll = f"{selector}{{{declarations}}}", self.chance.random()
        known = selector.partition(",")[0] if "nonsense" in selector else selector
        if "mso-hide" in declarations:
            self.document.outlook.append(known)
        if known != selector:
            self.document.uncertain.append(known)
        if any(style in declarations for style in DISPUTED):
            self.document.disputed.append(known)
        if (
            "-child" in selector
        ):  # The mail's <style> is a child of the body in some programs, and not in others.
            self.document.uncertain.append(f"body > {selector.partition(':')[0]}")
        if roll < 0.2:
            self.document.uncertain.append(known)
            return f"{self.chance.choice(UNCERTAIN_CONDITIONS)}{{{rule}}}"
        if roll < 0.35:
            return f"{self.chance.choice(CERTAIN_CONDITIONS)}{{{rule}}}"
        return f"body{{{rule}}}" if roll < 0.4 else rule

    def word(self) -> str:
        words = self.document.words
        if len(words) == MAX_WORDS:
            return ""
        words.append(f"8{len(words) + 2}{self.chance.choice(['203', '456', '690'])}")
        return f" {words[-1]} "

    def element(self, depth: int) -> str:
        chance = self.chance
        self.elements += 1
        tag = chance.choice(BLOCK_TAGS if chance.random() < 0.75 - 0.12 * depth else INLINE_TAGS)
        attributes = f"id=e{self.elements} {chance.choice(ATTRIBUTES.get(tag, ['']))}"
        styling = f'class="{" ".join(chance.sample("abc", chance.randrange(3)))}"'
        if chance.random() < 0.6:
            declarations = self.declarations()
            styling += f' style="{declarations}"' + " data-disputed" * any(
                s in declarations for s in DISPUTED
            )
        children = "".join(
            self.element(depth + 1) if depth < 3 and chance.random() < 0.55 else self.word()
            for _ in range(chance.choice([1, 1, 2]))
        )
        if tag == "table":
            return f"<table {attributes}><tr><td {styling}>{children}</td></tr></table>"
        return f"<{tag} {attributes} {styling}>{children}</{tag}>"


def generate(seed: str) -> Document:
    generator = _Generator(seed)
    sheet = "\n".join(generator.rule() for _ in range(generator.chance.randrange(5)))
    body = "".join(generator.element(0) for _ in range(3))
    generator.document.html = f"<!doctype html><style>{sheet}</style>{body}"
    return generator.document
