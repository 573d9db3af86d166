import pytest

from jobcache.kit.language import detect_language
from jobcache.kit.text import decode_html, html_to_text, sanitize_html


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<h2>Tasks</h2>\n<p>Bake\n <b>bread</b>.</p>", "Tasks\n\nBake bread."),
        ("<ul><li><p>Rye</p></li><li>Spelt<ul><li>Dark</ul></ul><p>End", "- Rye\n- Spelt\n- Dark\n\nEnd"),
        ("One<br>Two<br><br><br>Three", "One\nTwo\n\nThree"),
        ("<table><tr><th>Pay</th><td>Good</td><tr><td>Hours</table>", "Pay Good\nHours"),
        ("<style>p{}</style><script>x()</script>R&amp;D&nbsp;&lt;b&gt; &amp;lt;", "R&D <b> &lt;"),
        ('<a href="https://example.com/?a>b">Apply</a>', "Apply"),
        ("Plain text\n\nkeeps its lines", "Plain text\n\nkeeps its lines"),
    ],
)
def test_html_to_text(html, text):
    assert html_to_text(html) == text


def test_sanitized_html_keeps_only_structure_and_safe_links():
    dirty = '<p onclick="x()" style="a:b">Hi<img src=x onerror=y><a href="javascript:x()">there</a></p>'
    assert sanitize_html(dirty) == '<p>Hi<a rel="nofollow noopener noreferrer">there</a></p>'


def test_deep_nesting_keeps_the_text():
    assert html_to_text("<div>" * 20_000 + "Deep") == "Deep"


def test_a_very_long_text_keeps_its_entities():
    assert html_to_text("<p>" + "R&amp;D&eacute; " * 9_000) == ("R&Dé " * 9_000).strip()


def test_a_page_may_be_cut_off_anywhere():
    page = '<p>Hello</p><meta charset="utf-8">'
    assert all(decode_html(page[:end].encode()).startswith(page[:end]) for end in range(len(page)))
    assert all(decode_html(b"<meta".rjust(size)).strip().startswith("<meta") for size in range(1_020, 1_030))


def test_bytes_follow_their_declared_encoding():
    assert decode_html("Zürich".encode("latin-1"), "text/html; charset=iso-8859-1") == "Zürich"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "You will repair the ovens for our customers, and train your new colleagues."),
        ("de", "Sie reparieren die Öfen unserer Kunden und arbeiten neue Kollegen ein."),
        ("fr", "Vous réparez les fours de nos clients et formez vos nouveaux collègues."),
        ("nl", "Je repareert de ovens van onze klanten en leidt nieuwe collega's op."),
        ("es", "Repararás los hornos de nuestros clientes y formarás a nuevos compañeros."),
        ("it", "Riparerai i forni dei nostri clienti e formerai i nuovi colleghi."),
        ("pt", "Você vai consertar os fornos dos nossos clientes e treinar novos colegas."),
        ("sv", "Du reparerar våra kunders ugnar och utbildar nya kollegor."),
        ("uk", "Ви ремонтуватимете печі наших клієнтів і навчатимете нових колег."),
        ("ja", "お客様のオーブンを修理し、新しい同僚を指導します。"),
        (None, "Baker"),
        (None, "12345 67890 https://example.com/a/long/address/with/words"),
    ],
)
def test_language(language, text):
    assert detect_language(text) == language


def test_an_english_preamble_does_not_outvote_the_ad():
    preamble = "We are the makers of ovens that you and your family love to bake with. " * 5
    ad = "Sie reparieren die Öfen unserer Kunden und arbeiten neue Kollegen ein. " * 30
    assert detect_language(preamble + ad) == "de"
