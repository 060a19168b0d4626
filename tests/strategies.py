"""Hypothesis strategies that several test modules use."""

from hypothesis import strategies as st

TEXT_FRAGMENTS = [
    *("happy", "not", "Terrible", "fear", "isn't", "isn&#39;t", "Dr.", "No. 1", "U.S.", "naïve"),
    *("is ", "The ", "it’s "),
    *(".", "!", ",", '"', " ", " ", " ", "\n", "\n \n", "😡", ":)", "\0", "\ud83d", "\u200b"),
    *("<p class='a b'>", "</p>", "<", "http://x.org/a", "[+12 chars]", "&amp;", "zzyzxqwv" * 3),
    *("isnâ€™t", "\\n", "\\xe2\\x80", "b'", "'", "ðŸ˜¡"),
]
texts = st.one_of(
    st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=25).map("".join), st.text(max_size=40)
)
