import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.mail import limits
from connectors.mail.html.outgoing import clean_html
from connectors.mail.html.to_text import html_to_text

HIDING_STYLES = r"""
DISPLAY : NONE ! IMPORTANT; display:block
display:/* x */none
d\69splay:n\6f ne
display:none;display:nonsense
display:none;x{;display:block;}
font-family:'a;b';display:none
visibility:collapse
content-visibility:hidden
opacity:.01
opacity:0%
filter:opacity(0)
filter:blur(20px)
font-size:1px
font-size:.1em
font-size:0;font-size:-5px
font-size:calc(10px - 10px)
font-size:min(0px, 1em)
font:0/0 a
font:700 1px Arial
max-height:0;overflow:hidden
width:1px;overflow-x:clip
line-height:0;overflow:hidden
position:absolute;left:-9999px
position:fixed;inset:-100em auto auto 0
position:relative;right:9999px
margin:0 0 0 -9999px
text-indent:-999em
text-indent:100%;overflow:hidden
letter-spacing:-1em
clip:rect(1px,1px,1px,1px)
clip-path:inset(50%)
clip-path:circle(0)
clip-path:polygon(0 0,0 0,0 0)
-webkit-transform:scale(0)
transform:translateX(-9999px)
transform:rotateY(90deg)
transform:matrix(0,0,0,0,0,0)
scale:1 0
zoom:.01
color:transparent
color:#0000
color:rgb(0 0 0 / 1%)
color:#FEFEFE
color:snow
color:hsl(0,0%,100%)
color:oklch(1 0 0)
color:white;color:nonsense
color:white;background:url()
color:red;background:currentColor
color:navy;background:linear-gradient(navy,navy)
background:#000
-webkit-text-fill-color:transparent
--a:none;display:var(--a)
color:var(--missing, white)
mso-hide:all
display:none;-webkit-display:block
color:#fff;text-fill-color:#000
color:#fff;color:rgb(0 0,0)
color:#fff;background:#000 nonsense
color:color-mix(in srgb, white 99%, black)
color:rgb(from white r g b)
opacity:0;opacity:1px
line-height:0;clip-path:inset(0)
font-size:0;font-size:14
font-size:0;font-size:calc(7px+7px)
font-size:0;font:14px
font:14px/0 Arial;overflow:hidden
height:0;overflow:hidden;overflow:visible nonsense
height:0;min-height:50%;overflow:hidden
transform:scale(0);transform:nonsense(1)
display:inline;font-size:2px;transform:scale(3)
color:#fff;background:#000;display:contents
color:#fff;background:#000;height:0
color:#fff;background:#000;background-clip:text
color:#fff;-webkit-text-fill-color:currentcolor
--A:none;--a:block;display:var(--A)
--a:initial;display:var(--a,none)
--a:var(--a,block);display:var(--a,none)
""".strip().splitlines()
HIDING_SHEETS = """
.a{display:none}
#b{font-size:0} p{font-size:16px}
div > p.a{visibility:hidden}
[id=b]{opacity:0}
#c p{color:#fff}
<!-- .a{display:none} -->
.a{display:none
.a::before,.a{display:none}
.a{display:none} .a:nonsense,.a{display:block}
.a{display:none!important} #b{display:block}
.a:not(:hover){display:none}
.a::first-line{font-size:0}
@import url(x;y); .a{display:none}
@media screen{.a{display:none}}
@media not print{@media (min-width:1px){.a{display:none}}}
@media (max-width:9999px){.a{display:none}}
@media (min-resolution:1dpi){.a{display:none}}
.a{display:none} @media print{.a{display:block}}
.a{display:none} @media (width:1100px){.a{display:block}}
@supports (color:red){.a{display:none}}
@layer x{.a{display:none}}
#c{.a{display:none}}
:root{--a:0} .a{opacity:var(--a)}
html{font-size:1px} body{font-size:16px} .a{font-size:1rem}
.a{display:none} .a,.a::nonsense{display:block}
@supports (color:red){.a{display:none}} @supports (x:1){.a{display:block}}
@supports (color:red){#c{--a:none}} .a{display:var(--a)}
@supports (color:red){.a{transform:scale(0);transform:nonsense(1)}}
@layer x{.a{display:none!important}} #b{display:block!important}
#c{--a:var(--b);--b:none} .a{--b:block;display:var(--a)}
#c{color:#fff;--a:nonsense} .a{color:#000;color:var(--a)}
#c{opacity:.2} .a{opacity:inherit}
#c{width:0} .a{overflow:hidden}
#c{overflow:hidden} .a{height:0}
#c{line-height:0} .a{overflow:hidden}
#c{text-indent:100%} .a{overflow:hidden}
#c{text-indent:-9999px} .a{display:inline-block;text-indent:0}
#c{text-indent:-9999px} .a{display:inline;text-indent:0}
#c{visibility:hidden;background:#000} .a{visibility:visible;color:#fff}
#c{display:inline;background:#000;color:#fff}
#c{display:inline;clip-path:inset(0)}
#c{color:#fff;-webkit-text-fill-color:#000} .a{-webkit-text-fill-color:initial}
""".strip().splitlines()
HIDDEN = [
    *(f'<div style="{style}"><b>UNSEEN</b></div>' for style in HIDING_STYLES),
    *(f"<style>{sheet}</style><div id=c><p class=a id=b>UNSEEN</p></div>" for sheet in HIDING_SHEETS),
    *(
        f"<{tag}>UNSEEN</{tag}>"
        for tag in ("template", "title", "noscript", "dialog", "details", "video", "svg")
    ),
    "<p hidden>UNSEEN</p>",
    "<p popover>UNSEEN</p>",
    "<!--[if mso]>UNSEEN<![endif]-->",
    '<span style="background:#000"><b style="display:table-cell">UNSEEN</b></span>',
    "<font color=FFFFFF>UNSEEN</font>",
    "<table bgcolor=123456><tr><td><font color=#123456>UNSEEN</font></table>",
    "<select><option><option>UNSEEN</select>",
    "<img alt=UNSEEN><input type=hidden value=UNSEEN>",
    "<a href=https://x.com/UNSEEN></a>",
    "<small>" * 12 + "UNSEEN",
    '<p style="display:none"><b style="display:block">UNSEEN</b></p>',
    '<p style="font-size:0"><b style="font-size:2em">UNSEEN</b></p>',
    '<p style="opacity:.2"><b style="opacity:.2">UNSEEN</b></p>',
]
SHOWN = [
    '<div style="font-size:0"><p style="font-size:14px">seen</p></div>',
    '<div style="visibility:hidden"><p style="visibility:visible">seen</p></div>',
    '<table bgcolor="#222"><tr><td style="color:#fff">seen</table>',
    '<table><tr><td background="https://x.com/a.png" style="color:#fff">seen</table>',
    "<p style=\"color:#fff;background:#fff url('https://x.com/a.png') center/cover\">seen</p>",
    f'<p style="color:#fff;background:url(data:image/png;base64,{"A" * 5000})">seen</p>',
    '<p style="color:#fff;background:linear-gradient(90deg,rgb(0,0,0),blue)">seen</p>',
    '<p style="color:transparent;background:linear-gradient(red,blue);background-clip:text">seen</p>',
    '<p style="color:#bbb;font:bold 9px/1 Arial;opacity:.8;margin:-20px auto">seen</p>',
    '<p style="height:0;line-height:0">seen</p>',
    '<p style="line-height:1.2;overflow:hidden;width:100%">seen</p>',
    '<p style="position:absolute;left:50%;transform:translate(-50%,-50%)">seen</p>',
    '<p style="color:#fff"><a href="#top">seen</a></p>',
    '<a style="mso-hide:all;background:#06c;color:#fff">seen</a>',
    '<style>p{display:none}</style><p style="display:block">seen</p>',
    "<style>@media print{p{display:none}} @media (max-width:600px){p{display:none}}</style><p>seen</p>",
    "<style>@media (prefers-color-scheme:dark){p{color:#fff}}</style><p>seen</p>",
    "<style media=print>p{display:none}</style><p>seen</p>",
    "<style>p::after{display:none} p:hover{opacity:0} @keyframes a{p{opacity:0}}</style><p>seen</p>",
    "<dialog open>seen</dialog>",
    '<div style="font-size:0"><p style="font-size:max(16px, 1rem)">seen</p></div>',
    '<div style="font-size:0"><p style="font:bold 14px/1.2 \'Helvetica Neue\', sans-serif">seen</p></div>',
    '<p style="color:#fff;background:none repeat scroll 0% 0% rgb(0, 0, 0)">seen</p>',
    '<p style="color:#fff;background:#222 0% 0% no-repeat padding-box">seen</p>',
    '<p style="color:#fff;background:hsl(0 0% 0%) center / cover no-repeat">seen</p>',
    '<p style="overflow:hidden"><sup style="line-height:0">seen</sup></p>',
    '<div style="overflow:hidden"><table><td style="line-height:0"><a>seen</a></table></div>',
    '<table><td style="max-width:0"><div style="overflow:hidden">seen</div></table>',
    '<a style="display:inline-block;background:#06c;color:#fff"><div>seen</div></a>',
    "<details><summary>seen</summary></details>",
]


@pytest.mark.parametrize("html", HIDDEN)
def test_hidden_text_is_neither_read_nor_sent(html):
    assert html_to_text(f"<p>seen</p>{html}") == "seen"
    assert "UNSEEN" not in clean_html(html)


@pytest.mark.parametrize("html", SHOWN, ids=lambda html: html[:70])
def test_what_a_person_sees_is_kept(html):
    assert html_to_text(html) == "seen"


@pytest.mark.parametrize("head", ["", "<meta charset=utf-8><title>x</title>"])
def test_elements_of_the_head_do_not_shift_what_a_selector_hides(head):
    assert html_to_text(f"{head}<style>p:first-child{{display:none}}</style><p>UNSEEN<p>seen") == "seen"


def test_layout():
    html = (
        "<h1>Title</h1>one <b>t</b>wo<br>three<table><tr><td>a<td>b<tr><td>c</table>"
        "<ol start=3><li>x<li>y</ol><blockquote>said<br>so</blockquote><pre> a\n  b</pre>"
        '<a href="https://x.com/a b">Go</a> <a href="https://x.com/">x.com</a> <a href="javascript:x">no</a>'
    )
    assert html_to_text(html) == (
        "Title\n\none two\nthree\na | b\nc\n3. x\n4. y\n\n> said\n> so\n\n a\n  b\n\n"
        "Go <https://x.com/a%20b> x.com no"
    )


@pytest.mark.parametrize("wrapper", ["", "<div hidden>"])
def test_deep_nesting_does_not_lift_text_out_of_what_hides_it(wrapper):
    html = "before" + wrapper + "<div>" * 600 + "<p hidden><b>UNSEEN</b></p>"
    assert html_to_text(html).startswith(
        "before\n\n[Part of this message was not read, because its HTML nests"
    )
    with pytest.raises(ValueError, match="nests"):
        clean_html(html)


@pytest.mark.parametrize("limit", ["MAX_HTML_CHARS", "MAX_HTML_NODES", "MAX_CSS_CHARS", "HTML_BASE_SECONDS"])
def test_a_limit_is_stated_and_reveals_nothing(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, -1)
    text = html_to_text("<style>p{display:none}</style>" + "<p>UNSEEN</p>" * 2000)
    assert "was not read" in text
    assert "UNSEEN" not in text


def test_outgoing_html_keeps_basic_formatting_only():
    html = (
        '<p class=a style="color:red" onclick=x>Hi &lt;<b>you</b><img src="https://x.com/p.gif"></p>'
        "<script>x</script>"
        '<a href="https://x.com/?a=1&b=2" target=_blank>ok</a>'
        '<a href="java\nscript:x">no</a><button>Pay</button>'
    )
    assert clean_html(html) == '<p>Hi &lt;<b>you</b></p><a href="https://x.com/?a=1&amp;b=2">ok</a>no'


TAGS = [
    "p",
    "b",
    "a href=https://x.com",
    "table",
    "td",
    "li",
    "pre",
    "h1",
    "button",
    "marquee",
    "math",
    "sub",
]
PIECES = [*(f"<{tag}>" for tag in TAGS), *(f"</{tag.split()[0]}>" for tag in TAGS), *"x \n&<\u200dक", "&#13;"]
CSS = [
    *"{}();:,\"'\\&@ ",
    "/*",
    "p",
    "@media",
    "color",
    "font",
    "calc(",
    "rgb(",
    "var(--a)",
    "1e999",
    "-",
    "0",
]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_cleaning_twice_changes_nothing(html):
    assert clean_html(clean_html(html)) == clean_html(html)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(CSS), max_size=20).map("".join))
def test_broken_css_never_fails(css):
    assert html_to_text(f'<b>a\ud800</b><p style="font-size:{css}">b<style>{css}</style>').startswith("a")
